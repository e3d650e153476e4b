package dev.runfold.server.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import com.google.protobuf.ByteString;
import dev.runfold.server.auth.Authenticator;
import dev.runfold.server.ops.Metrics;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The guard in front of an ordinary generated gRPC service, with the time in the test's hands. */
@Timeout(120)
class CallGuardTest {
    private static final Duration TIMEOUT = Duration.ofHours(1);
    private static final int MESSAGE_BYTES = 3 << 20;

    private final Metrics metrics = new Metrics(true);
    private final ExecutorService handlers = Executors.newCachedThreadPool(work -> new Thread(work, "handler"));
    private final CallGuard guard = new CallGuard(Authenticator.of(null), metrics, TIMEOUT, 6 << 20, handlers);
    private final CountDownLatch sent = new CountDownLatch(1);
    private final CountDownLatch handlerTold = new CountDownLatch(1);
    private final CountDownLatch streamGone = new CountDownLatch(1);
    private Thread handlerThread;
    private Server server;
    private ManagedChannel channel;

    @BeforeEach
    void start() throws Exception {
        NettyServerBuilder builder =
                NettyServerBuilder.forAddress(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0));
        guard.install(builder);
        server = builder.addService(new Service()).build().start();
        channel = NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
                .usePlaintext()
                .flowControlWindow(64 << 10)
                .build();
    }

    @AfterEach
    void stop() throws InterruptedException {
        channel.shutdownNow();
        server.shutdownNow().awaitTermination();
        handlers.shutdown();
    }

    @Test
    void whatIsQueuedForAClientThatNeverReadsIsDropped() throws Exception {
        Iterator<Flight.FlightData> stalled = download();
        sent.await();
        while (handlerTold.getCount() > 0) {
            guard.sweep(System.nanoTime() + TIMEOUT.toNanos() + 1);
        }
        assertThat(metrics.scrape()).contains("runfold_calls_open 1.0");

        // A sweep passes over a call whose handler is at work.
        while (streamGone.getCount() > 0) {
            guard.sweep(System.nanoTime() + TIMEOUT.plus(CallGuard.LINGER).toNanos());
        }
        assertThat(metrics.scrape()).contains("runfold_transit_memory_bytes 0.0");
        assertThatThrownBy(() -> stalled.forEachRemaining(message -> {})).hasMessageContaining("CANCELLED");
    }

    @Test
    void stalledReadersCannotFillTheMemory() throws Exception {
        download();
        sent.await();
        Iterator<Flight.FlightData> oneTooMany = download();
        handlerTold.await();
        assertThatThrownBy(() -> oneTooMany.forEachRemaining(message -> {})).hasMessageContaining("RESOURCE_EXHAUSTED");
    }

    @Test
    void aDrainEndsTheCallsThatOutlastIt() throws Exception {
        Iterator<Flight.FlightData> stalled = download();
        sent.await();
        guard.drain(Duration.ZERO);
        assertThatThrownBy(() -> stalled.forEachRemaining(message -> {})).hasMessageContaining("shutting down");
    }

    @Test
    void theDetailsOfAFaultStayInTheServer() {
        assertThatThrownBy(() -> FlightServiceGrpc.newBlockingStub(channel)
                        .getSchema(Flight.FlightDescriptor.getDefaultInstance()))
                .hasMessageContaining("INTERNAL")
                .hasMessageNotContaining("planted");
    }

    @Test
    void aHandlerNeverRunsOnTheEventLoop() throws Exception {
        download();
        sent.await();
        assertThat(handlerThread.getName()).isEqualTo("handler");
    }

    private Iterator<Flight.FlightData> download() {
        return FlightServiceGrpc.newBlockingStub(channel).doGet(Flight.Ticket.getDefaultInstance());
    }

    private final class Service extends FlightServiceGrpc.FlightServiceImplBase {
        @Override
        public void doGet(Flight.Ticket ticket, StreamObserver<Flight.FlightData> out) {
            handlerThread = Thread.currentThread();
            Context.current().addListener(ended -> handlerTold.countDown(), Runnable::run);
            ((ServerCallStreamObserver<?>) out).setOnCancelHandler(streamGone::countDown);
            Flight.FlightData data = Flight.FlightData.newBuilder()
                    .setDataBody(ByteString.copyFrom(new byte[MESSAGE_BYTES]))
                    .build();
            out.onNext(data);
            out.onNext(data);
            sent.countDown();
        }

        @Override
        public void getSchema(Flight.FlightDescriptor descriptor, StreamObserver<Flight.SchemaResult> out) {
            throw new IllegalStateException("planted by the test");
        }
    }
}
