package dev.runfold.cli.files;

import dev.runfold.cli.Main;
import dev.runfold.engine.store.Verification;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "verify",
        header = "Check every stored byte of a database or backup.",
        description = "It names each bad file and changes nothing. The database must not be open.")
public final class VerifyCommand implements Callable<Integer> {
    @ParentCommand
    @SuppressWarnings("NullAway.Init")
    private Main main;

    @Option(names = "--data", paramLabel = "DIR", description = "The database or backup. Default: ./runfold-data.")
    private Path data = Path.of("runfold-data");

    @Override
    public Integer call() {
        Findings.report(Verification.of(data), data, main.console());
        return 0;
    }
}
