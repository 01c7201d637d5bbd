<?xml version="1.0" encoding="UTF-8"?>
<!-- Debezium's poms name repositories of their own. Maven Central alone is asked. -->
<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">
  <mirrors>
    <mirror>
      <id>no-other-repositories</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///nonexistent</url>
    </mirror>
  </mirrors>
</settings>
