package dev.runfold.ingest;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class IngestArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.runfold.ingest");

    @Test
    void packagesDependOneWay() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void noStepKnowsALaterOne() {
        List<String> order = List.of(
                "report", "settings", "text", "collector", "format", "infer", "convert", "design", "load", "lines");
        for (int at = 0; at < order.size(); at++) {
            for (String later : order.subList(at + 1, order.size())) {
                noClasses()
                        .that()
                        .resideInAPackage("..ingest." + order.get(at) + "..")
                        .should()
                        .dependOnClassesThat()
                        .resideInAPackage("..ingest." + later + "..")
                        .check(CLASSES);
            }
        }
    }

    @Test
    void thereIsNoCommandLineAndNoNetwork() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "picocli..",
                        "dev.runfold.cli..",
                        "dev.runfold.server..",
                        "dev.runfold.cluster..",
                        "java.net..",
                        "io.grpc..",
                        "io.netty..",
                        "org.apache.arrow.flight..")
                .check(CLASSES);
    }

    @Test
    void onlyTheReadersKnowFileFormats() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..ingest.format..", "..ingest.collector..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.parquet..", "de.siegmar..", "com.fasterxml..")
                .check(CLASSES);
    }
}
