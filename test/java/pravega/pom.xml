<?xml version="1.0" encoding="UTF-8"?>
<!-- Pravega's serializers. They are kept apart, since they need older libraries than Kafka does. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>schema_registry</groupId>
  <artifactId>pravega-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>schemaregistry-serializers</artifactId>
      <version>0.6.0</version>
    </dependency>
  </dependencies>
</project>
