import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;

/** Debezium's embedded engine with no sink and no conversion to JSON. Arguments: URI, start time, events. */
public class Peer {
  public static void main(String[] args) throws Exception {
    // The first pass warms the JIT compiler.
    read(args[0], args[1], Long.parseLong(args[2]));
    System.out.println(read(args[0], args[1], Long.parseLong(args[2])));
    System.exit(0);
  }

  static String read(String uri, String start, long expected) throws Exception {
    Properties settings = new Properties();
    settings.load(new java.io.StringReader("""
        name=peer
        topic.prefix=peer
        connector.class=io.debezium.connector.mongodb.MongoDbConnector
        offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
        capture.mode=change_streams_update_full_with_pre_image
        capture.mode.full.update.type=post_image
        snapshot.mode=no_data
        tombstones.on.delete=false
        max.batch.size=5000
        max.queue.size=20000
        poll.interval.ms=10
        """));
    settings.setProperty("mongodb.connection.string", uri);
    settings.setProperty("capture.start.op.time", start);

    CompletableFuture<String> result = new CompletableFuture<>();
    // Events so far; then the events, time and CPU at the first batch, where the clock starts.
    long[] state = new long[4];
    var engine = DebeziumEngine.create(Connect.class).using(settings)
        .using((success, message, error) -> result.completeExceptionally(new RuntimeException(message, error)))
        .notifying((records, committer) -> {
          boolean first = state[0] == 0;
          state[0] += records.stream().filter(record -> record.destination().endsWith(".orders")).count();
          if (first) {
            state[1] = state[0];
            state[2] = System.nanoTime();
            state[3] = cpuNanos();
          }
          committer.markBatchFinished();
          if (state[0] < expected) return;
          double whole = (double) state[0] / Math.max(1, state[0] - state[1]);
          result.complete(String.format(Locale.ROOT, "{\"events\":%d,\"seconds\":%f,\"cpuSeconds\":%f,\"residentMb\":%d}",
              state[0], whole * (System.nanoTime() - state[2]) / 1e9, whole * (cpuNanos() - state[3]) / 1e9, residentMb()));
        })
        .build();
    new Thread(engine).start();
    String measured = result.get();
    engine.close();
    return measured;
  }

  static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  /** 0 where there is no /proc. */
  static long residentMb() {
    try (var lines = Files.lines(Path.of("/proc/self/status"))) {
      return lines.filter(line -> line.startsWith("VmRSS")).mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024).sum();
    } catch (java.io.IOException error) {
      return 0;
    }
  }
}
