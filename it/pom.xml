<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.runfold</groupId>
    <artifactId>runfold-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>it</artifactId>
  <description>Tests across processes and with outside clients.</description>

  <properties>
    <jdbc.driver.version>18.3.0</jdbc.driver.version>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.apache.arrow</groupId>
        <!-- ADBC needs it, and it has no release at the version of the rest of Arrow. -->
        <artifactId>flight-sql-jdbc-core</artifactId>
        <version>${jdbc.driver.version}</version>
        <scope>test</scope>
        <exclusions>
          <exclusion>
            <groupId>*</groupId>
            <artifactId>*</artifactId>
          </exclusion>
        </exclusions>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.runfold</groupId>
      <artifactId>cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.runfold</groupId>
      <artifactId>arrow-engine</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.duckdb</groupId>
      <artifactId>duckdb_jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow.adbc</groupId>
      <artifactId>adbc-driver-flight-sql</artifactId>
      <version>0.20.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.skywalking</groupId>
      <artifactId>banyandb-java-client</artifactId>
      <version>0.9.2</version>
      <scope>test</scope>
      <exclusions>
        <!-- It runs on the gRPC and Netty of the servers under test, which share this classpath. -->
        <exclusion>
          <groupId>io.grpc</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-exporter-otlp</artifactId>
      <version>1.68.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.influxdb</groupId>
      <artifactId>influxdb-client-java</artifactId>
      <version>7.3.0</version>
      <scope>test</scope>
      <exclusions>
        <!-- It runs on the OkHttp of OpenTelemetry's exporter, which has another name and the same classes. -->
        <exclusion>
          <groupId>com.squareup.okhttp3</groupId>
          <artifactId>okhttp</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <!-- The driver gets a class loader of its own, as in a database tool: its classes clash with ADBC's. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-test-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <stripVersion>true</stripVersion>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.arrow</groupId>
                  <artifactId>flight-sql-jdbc-driver</artifactId>
                  <version>${jdbc.driver.version}</version>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <!-- These tests mostly wait for elections and processes, and end before C2 has paid for itself. -->
          <forkCount>2</forkCount>
          <!-- So that the long cluster tests do not come last. -->
          <runOrder>alphabetical</runOrder>
          <!-- Without C2 the Vector API is slower than the scalar kernels. The zone is not a whole number of hours from UTC. -->
          <argLine>-Xmx1g -XX:ActiveProcessorCount=${test.cores} --add-opens=java.base/java.nio=ALL-UNNAMED -XX:TieredStopAtLevel=1 ${test.jvm.quickStart} ${test.jvm.newerFlags} -Duser.timezone=Asia/Kolkata</argLine>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <environmentVariables>
            <RUNFOLD_CLUSTER_SECRET>${project.build.directory}/cluster-secret</RUNFOLD_CLUSTER_SECRET>
          </environmentVariables>
          <systemPropertyVariables>
            <runfold.fork>$${surefire.forkNumber}</runfold.fork>
            <runfold.root>${project.basedir}/..</runfold.root>
            <junit.jupiter.execution.timeout.default>5m</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
