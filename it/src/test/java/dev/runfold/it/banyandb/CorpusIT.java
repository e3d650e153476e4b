package dev.runfold.it.banyandb;

import java.io.IOException;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class CorpusIT {
    @TestFactory
    Stream<DynamicTest> standalone() throws IOException {
        Corpus corpus = new Corpus(
                SharedServer.PROCESS.port(),
                SharedServer.credentials(SharedServer.ADMIN, SharedServer.PASSWORD),
                Instant.now());
        return corpus.cases().stream().onClose(corpus::close);
    }
}
