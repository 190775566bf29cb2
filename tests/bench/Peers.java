import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.annotation.*;
import org.springframework.scheduling.concurrent.*;

/** Spring and Quartz on the work of measure.hpp. Takes "work/contender", and prints JSON. */
public class Peers {
  static final int WORKERS = 2;
  static final String TEXT = "a line of text that lives on the heap";
  static final AtomicLong done = new AtomicLong();
  static final Map<String, Double> figures = new LinkedHashMap<>();

  public interface Counter {
    @Async void bump();
    @Async void take(String text);
    @Async Future<Integer> answer();
  }

  public static class PlainCounter implements Counter {
    public void bump() { done.incrementAndGet(); }
    public void take(String text) { done.addAndGet(text.isEmpty() ? 0 : 1); }
    public Future<Integer> answer() { return new AsyncResult<>(42); }
  }

  /** The proxy that {@code @EnableAsync} makes. */
  static Counter asyncCounter() {
    ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
    executor.setCorePoolSize(WORKERS);
    executor.initialize();
    ProxyFactory factory = new ProxyFactory(new PlainCounter());
    factory.addAdvisor(new AsyncAnnotationAdvisor(executor, null));
    return (Counter) factory.getProxy();
  }

  static void throughput(int callers, Runnable call) throws Exception {
    final int calls = 2_000_000;
    for (int round = 0; round < 3; round++) { // The first two warm the JVM.
      long target = done.get() + calls, start = System.nanoTime();
      List<Thread> threads = new ArrayList<>();
      for (int i = 0; i < callers; i++) {
        threads.add(new Thread(() -> { for (int n = 0; n < calls / callers; n++) call.run(); }));
      }
      threads.forEach(Thread::start);
      for (Thread thread : threads) thread.join();
      while (done.get() < target) java.util.concurrent.locks.LockSupport.parkNanos(50_000);
      figures.put("ns", (System.nanoTime() - start) / (double) calls);
    }
  }

  static double timeEach(int count, Callable<?> step) throws Exception {
    double nanoseconds = 0;
    for (int round = 0; round < 3; round++) {
      long start = System.nanoTime();
      for (int i = 0; i < count; i++) Objects.requireNonNull(step.call());
      nanoseconds = (System.nanoTime() - start) / (double) count;
    }
    return nanoseconds;
  }

  static void nextCronTime(String zone) throws Exception {
    Date[] instants = new Date[4096];
    for (long i = 0; i < 4096; i++) {
      instants[(int) i] = new Date(1000 * (1_800_000_000L + i * 7_919_113 % 94_608_000));
    }
    for (String text : List.of("0/2 * * * * ?", "0 0 1 * * ?", "0 */15 9-17 ? * MON-FRI",
                               "0 15 10 L * ?", "0 0 12 ? * FRI#3", "0 0 0 29 2 ?")) {
      CronExpression cron = new CronExpression(text);
      cron.setTimeZone(TimeZone.getTimeZone(zone));
      int[] next = {0};
      figures.put(text, timeEach(100_000, () -> cron.getNextValidTimeAfter(instants[next[0]++ % 4096])));
    }
  }

  static final int JOBS = 100_000, SAMPLE_EVERY = 61;
  static final Queue<Double> lateness = new ConcurrentLinkedQueue<>();

  static void measureFirings(long firstMillis) throws Exception {
    var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    Thread.sleep(firstMillis + 5500 - System.currentTimeMillis());
    lateness.clear();
    long before = system.getProcessCpuTime();
    Thread.sleep(3000);
    long cpu = system.getProcessCpuTime() - before;
    List<Double> sorted = new ArrayList<>(lateness);
    Collections.sort(sorted);
    double firings = sorted.size() * (double) SAMPLE_EVERY;
    figures.put("cpu_ns", cpu / firings);
    figures.put("p99_ns", sorted.get(sorted.size() * 99 / 100));
    figures.put("kept_up", firings / JOBS / 3);
  }

  static void springBurst() throws Exception {
    ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
    scheduler.setPoolSize(WORKERS);
    scheduler.initialize();
    long first = System.currentTimeMillis() + 2000;
    for (int job = 0; job < JOBS; job++) {
      long[] due = {first - 1000};
      Runnable sampled = () -> lateness.add(1e6 * (System.currentTimeMillis() - (due[0] += 1000)));
      scheduler.scheduleAtFixedRate(job % SAMPLE_EVERY == 0 ? sampled : () -> {}, new Date(first), 1000);
    }
    measureFirings(first);
  }

  public static class Plain implements Job {
    public void execute(JobExecutionContext context) {}
  }

  public static class Sampled implements Job {
    public void execute(JobExecutionContext context) {
      lateness.add(1e6 * (System.currentTimeMillis() - context.getScheduledFireTime().getTime()));
    }
  }

  static void quartzBurst() throws Exception {
    Properties settings = new Properties();
    settings.put("org.quartz.threadPool.threadCount", "" + WORKERS);
    settings.put("org.quartz.scheduler.batchTriggerAcquisitionMaxCount", "" + WORKERS);
    Scheduler scheduler = new StdSchedulerFactory(settings).getScheduler();
    long first = System.currentTimeMillis() + 3000;
    for (int job = 0; job < JOBS; job++) {
      scheduler.scheduleJob(
          JobBuilder.newJob(job % SAMPLE_EVERY == 0 ? Sampled.class : Plain.class).build(),
          TriggerBuilder.newTrigger().startAt(new Date(first))
              .withSchedule(SimpleScheduleBuilder.repeatSecondlyForever()).build());
    }
    scheduler.start();
    measureFirings(first);
  }

  public static void main(String[] arguments) throws Exception {
    Counter counter = asyncCounter();
    switch (arguments[0]) {
      case "call_1/Spring" -> throughput(1, counter::bump);
      case "call_4/Spring" -> throughput(4, counter::bump);
      case "call_string/Spring" -> throughput(1, () -> counter.take(TEXT));
      case "get/Spring" -> figures.put("ns", timeEach(30_000, () -> counter.answer().get()));
      case "burst/Spring" -> springBurst();
      case "burst/Quartz" -> quartzBurst();
      case "cron_utc/Quartz" -> nextCronTime("UTC");
      case "cron_new_york/Quartz" -> nextCronTime("America/New_York");
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    StringJoiner json = new StringJoiner(", ", "{", "}");
    figures.forEach((name, value) -> json.add("\"" + name + "\": " + value));
    System.out.println(json);
    System.exit(0);
  }
}
