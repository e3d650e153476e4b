package dev.runfold.cli;

import dev.runfold.cli.cluster.DrainCommand;
import dev.runfold.cli.cluster.LiaisonCommand;
import dev.runfold.cli.cluster.NodeCommand;
import dev.runfold.cli.cluster.PlaygroundCommand;
import dev.runfold.cli.cluster.ReformCommand;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import dev.runfold.cli.console.Invocation;
import dev.runfold.cli.demo.DemoCommand;
import dev.runfold.cli.files.BackupCommand;
import dev.runfold.cli.files.RestoreCommand;
import dev.runfold.cli.files.VerifyCommand;
import dev.runfold.cli.importer.ImportCommand;
import dev.runfold.cli.serve.ServeCommand;
import dev.runfold.cli.serve.UserCommand;
import dev.runfold.cli.shell.ShellCommand;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code runfold} command. A subcommand reports a failure by throwing it. */
@Command(
        name = "runfold",
        description = "A time-series aggregation engine on Apache Arrow.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100)
public final class Main implements Invocation {
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            ImportCommand.class,
            QueryCommand.class,
            ShellCommand.class,
            ServeCommand.class,
            UserCommand.class,
            BackupCommand.class,
            RestoreCommand.class,
            VerifyCommand.class,
            NodeCommand.class,
            LiaisonCommand.class,
            PlaygroundCommand.class,
            DrainCommand.class,
            ReformCommand.class,
            CommandLine.HelpCommand.class);

    private final Console console;

    private Main(Console console) {
        this.console = console;
    }

    public static void main(String[] args) {
        Preloading.start();
        // Else picocli searches every jar for Groovy, and loads the classes of types that no option has.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.sql.*");
        Console console = Console.system();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> console.note("error in " + thread.getName() + ": " + Failures.describe(failure)));
        System.exit(run(console, args));
    }

    /** Runs one command, and returns its exit status: 0, 1 for a failure, or 2 for wrong arguments. */
    public static int run(Console console, String... args) {
        CommandLine commandLine = new CommandLine(new Main(console));
        commandsFor(args).forEach(commandLine::addSubcommand);
        commandLine
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExecutionStrategy(parsed -> {
                    Preloading.await();
                    return new CommandLine.RunLast().execute(parsed);
                })
                .setOut(console.helpWriter())
                .setErr(console.err())
                .setParameterExceptionHandler((failure, unused) -> wrongArguments(console, failure))
                .setExecutionExceptionHandler((failure, command, parsed) -> failed(console, failure));
        if (args.length == 0) {
            commandLine.usage(console.err());
            return CommandLine.ExitCode.USAGE;
        }
        try {
            // A script that opens with a comment would pass for an option.
            return commandLine.execute(Arrays.stream(args)
                    .map(arg -> arg.matches("(?s)--[^=\\s]*\\s.*") ? " " + arg : arg)
                    .toArray(String[]::new));
        } catch (VirtualMachineError | LinkageError e) {
            return failed(console, e);
        }
    }

    @Override
    public Console console() {
        return console;
    }

    @Override
    public Class<?> mainClass() {
        return Main.class;
    }

    private static int wrongArguments(Console console, ParameterException failure) {
        console.note("error: " + failure.getMessage());
        UnmatchedArgumentException.printSuggestions(failure, console.err());
        if (failure instanceof UnmatchedArgumentException unmatched) {
            Object command = failure.getCommandLine().getCommand();
            if (command instanceof Main && unmatched.isUnknownOption()) {
                console.note("Options go after the command, as in: runfold query --data DIR 'SHOW MEASURES'");
            } else if (command instanceof QueryCommand && !unmatched.isUnknownOption()) {
                console.note("The statements are one argument, so put them in quotes.");
            }
        }
        console.note("See '" + failure.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    private static int failed(Console console, Throwable failure) {
        // A reader that has seen enough, as head does, needs no telling.
        if (!(failure instanceof IOException && "Broken pipe".equals(failure.getMessage()))) {
            console.note("error: " + Failures.describe(failure));
        }
        return CommandLine.ExitCode.SOFTWARE;
    }

    /** The command that the first argument names, or else all. Reading the options of all would slow every start. */
    private static List<Class<?>> commandsFor(String[] args) {
        for (Class<?> command : COMMANDS) {
            if (args.length > 0
                    && command != CommandLine.HelpCommand.class
                    && command.getAnnotation(Command.class).name().equals(args[0])) {
                return List.of(command);
            }
        }
        return COMMANDS;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"runfold " + Objects.requireNonNullElse(version, "(unpackaged)")};
        }
    }
}
