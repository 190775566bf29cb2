import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/** What cluster_bench.cpp does, with clustered Quartz: JDBC_URL NODES THREADS BUSY_JOBS PERIOD_MS. */
public class QuartzCluster {
  static final AtomicLong firings = new AtomicLong();

  public static class Fire implements Job {
    @Override
    public void execute(JobExecutionContext context) {
      firings.incrementAndGet();
    }
  }

  static class Pool implements ConnectionProvider {
    final HikariDataSource source = new HikariDataSource();

    Pool(String url, int size) {
      source.setJdbcUrl(url);
      source.setMaximumPoolSize(size);
      source.setAutoCommit(false);
    }

    @Override
    public Connection getConnection() throws java.sql.SQLException {
      return source.getConnection();
    }

    @Override
    public void initialize() {}

    @Override
    public void shutdown() {
      source.close();
    }
  }

  static void createTables(String url) throws Exception {
    String script = "/org/quartz/impl/jdbcjobstore/tables_postgres.sql";
    try (InputStream text = Scheduler.class.getResourceAsStream(script);
        Connection connection = DriverManager.getConnection(url)) {
      connection.createStatement().execute(new String(text.readAllBytes()));
    }
  }

  static Scheduler node(String url, int number, int threads) throws Exception {
    String name = "node" + number;
    DBConnectionManager.getInstance().addConnectionProvider(name, new Pool(url, threads + 3));
    Properties settings = new Properties();
    Map.of(
            "scheduler.instanceName", "bench",
            "scheduler.instanceId", name,
            "scheduler.batchTriggerAcquisitionMaxCount", "" + threads,
            "threadPool.threadCount", "" + threads,
            "jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX",
            "jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate",
            "jobStore.dataSource", name,
            "jobStore.isClustered", "true",
            "jobStore.acquireTriggersWithinLock", "true",
            // So that it spends all its time firing, and none on misfires.
            "jobStore.misfireThreshold", "3600000")
        .forEach((key, value) -> settings.put("org.quartz." + key, value));
    Scheduler scheduler = new StdSchedulerFactory(settings).getScheduler();
    // A process may otherwise have only one scheduler of a name.
    org.quartz.impl.SchedulerRepository.getInstance().remove("bench");
    return scheduler;
  }

  public static void main(String[] arguments) throws Exception {
    // Run from source, this class has a loader that Quartz would not otherwise ask for the job.
    Thread.currentThread().setContextClassLoader(QuartzCluster.class.getClassLoader());
    String url = arguments[0];
    createTables(url);
    List<Scheduler> nodes = new ArrayList<>();
    for (int i = Integer.parseInt(arguments[1]); i != 0; --i) {
      nodes.add(node(url, i, Integer.parseInt(arguments[2])));
    }
    SimpleScheduleBuilder schedule =
        SimpleScheduleBuilder.simpleSchedule()
            .withIntervalInMilliseconds(Long.parseLong(arguments[4]))
            .repeatForever();
    Map<JobDetail, Set<? extends Trigger>> jobs = new HashMap<>();
    for (int i = Integer.parseInt(arguments[3]); i != 0; --i) {
      jobs.put(
          JobBuilder.newJob(Fire.class).withIdentity("busy " + i).build(),
          Set.of(TriggerBuilder.newTrigger().withSchedule(schedule).build()));
    }
    nodes.get(0).scheduleJobs(jobs, true);
    for (Scheduler node : nodes) node.start();

    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    while (input.readLine() != null) System.out.println(firings.get());
    System.exit(0);
  }
}
