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
    <!-- Only for the interface that they implement. -->
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>pravega-client</artifactId>
      <version>0.13.0</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>pravega-common</artifactId>
      <version>0.13.0</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
