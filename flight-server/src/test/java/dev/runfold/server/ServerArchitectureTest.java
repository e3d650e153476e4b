package dev.runfold.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ServerArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/generated/"))
            .importPackages("dev.runfold.server", "dev.runfold.banyandb");

    @Test
    void packagesDependOneWay() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void noProtocolKnowsAnother() {
        noClasses()
                .that()
                .resideInAPackage("..server.http..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..server.flight..", "dev.runfold.banyandb..", "org.apache.arrow.flight..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAnyPackage("..server.flight..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.runfold.banyandb..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAnyPackage("dev.runfold.banyandb..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..server.flight..", "org.apache.arrow.flight..")
                .check(CLASSES);
    }

    @Test
    void whatProtocolsShareKnowsNoneOfThem() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..server.auth..",
                        "..server.limit..",
                        "..server.ops..",
                        "..server.wire..",
                        "..server.collect..",
                        "..server.output..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..server.flight..", "..server.http..", "dev.runfold.banyandb..")
                .check(CLASSES);
    }

    @Test
    void theServerKnowsNoClusterAndNoCommandLine() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.runfold.cluster..", "dev.runfold.cli..", "org.apache.ratis..")
                .check(CLASSES);
    }
}
