package dev.runfold.banyandb;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.BydbqlWire;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire;
import dev.runfold.banyandb.query.Queries;
import dev.runfold.banyandb.registry.GroupRegistry;
import dev.runfold.banyandb.registry.IndexBindingRegistry;
import dev.runfold.banyandb.registry.IndexRuleRegistry;
import dev.runfold.banyandb.registry.MeasureRegistry;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.write.WriteStream;
import dev.runfold.engine.Engine;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.RawMethods;
import dev.runfold.server.wire.SingleRequest;
import io.grpc.HandlerRegistry;
import io.grpc.MethodDescriptor;
import io.grpc.ServerBuilder;
import io.grpc.ServerMethodDefinition;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** BanyanDB's measure API as gRPC services. They expect a {@code CallGuard} before them. */
public final class BanyanDb {
    /** The write method. Its listener only queues messages, so it can run on the event loop. */
    public static final String WRITE = "banyandb.measure.v1.MeasureService/Write";

    private static final String API_VERSION = "0.10";

    private BanyanDb() {}

    /** {@code executor} stores the points of write streams. */
    public static void install(ServerBuilder<?> server, Engine engine, QueryLog log, Executor executor) {
        Queries queries = new Queries(engine, log);
        server.addService(new WireService(MeasureWire.getDescriptor(), "MeasureService")
                        .method("Query", SingleRequest.unary(queries::measure))
                        .method("Write", (call, headers) -> WriteStream.start(engine, log, executor, call))
                        .build())
                .addService(new WireService(BydbqlWire.getDescriptor(), "BydbQLService")
                        .method("Query", SingleRequest.unary(queries::bydbql))
                        .build())
                .addService(new WireService(CommonWire.getDescriptor(), "Service")
                        .unary("GetAPIVersion", CommonWire.GetAPIVersionRequest.parser(), request -> version())
                        .build())
                .addService(new GroupRegistry(engine))
                .addService(new MeasureRegistry(engine))
                .addService(new IndexRuleRegistry(engine))
                .addService(new IndexBindingRegistry(engine))
                .fallbackHandlerRegistry(new Unserved());
    }

    private static Message version() {
        String release = Objects.requireNonNullElse(BanyanDb.class.getPackage().getImplementationVersion(), "unknown");
        return CommonWire.GetAPIVersionResponse.newBuilder()
                .setVersion(CommonWire.APIVersion.newBuilder()
                        .setVersion(API_VERSION)
                        .setRevision("runfold-" + release))
                .build();
    }

    /** Says why the rest of BanyanDB's calls are not there. */
    private static final class Unserved extends HandlerRegistry {
        /** All such calls share one method name, since each name gets its own meters. */
        private static final MethodDescriptor<byte[], byte[]> METHOD =
                RawMethods.describe("banyandb/Unserved", MethodDescriptor.MethodType.UNKNOWN);

        @Override
        public @Nullable ServerMethodDefinition<?, ?> lookupMethod(String name, @Nullable String authority) {
            if (!name.startsWith("banyandb.")) {
                return null;
            }
            return ServerMethodDefinition.create(METHOD, (call, headers) -> {
                throw Refusals.unserved(name);
            });
        }
    }
}
