<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>runfold</id>
  <baseDirectory>runfold</baseDirectory>
  <fileSets>
    <fileSet>
      <directory>src/main/dist</directory>
      <outputDirectory/>
      <fileMode>0755</fileMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>CONTRIBUTING.md</include>
        <include>docs/**</include>
        <include>examples/**</include>
        <!-- The docs link to these. -->
        <include>arrow-engine/src/main/java/dev/runfold/error/ErrorCode.java</include>
        <include>arrow-engine/src/test/resources/scripts/README.md</include>
        <include>flight-server/src/main/protobuf/banyandb/**</include>
      </includes>
      <excludes>
        <exclude>examples/*/target/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
    </dependencySet>
  </dependencySets>
</assembly>
