# Example Prometheus rules for a service that uses mainspring-admin.
groups:
  - name: mainspring
    rules:
      # Scrape the service under the job name "mainspring", or change the selector.
      - alert: MainspringUnreachable
        expr: up{job="mainspring"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its jobs may not be running"

      - alert: MainspringDown
        expr: mainspring_health{level="down"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not running its jobs, or its store is away"

      - alert: MainspringJobStuck
        expr: mainspring_job_stuck == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A run of {{ $labels.job_name }} does not end"

      - alert: MainspringJobOverdue
        expr: mainspring_job_overdue == 1 unless mainspring_job_stuck == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job_name }} should have started, and has not"

      - alert: MainspringJobFailing
        expr: mainspring_job_failing == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has not succeeded since it last failed"

      # Whatever the cause: a forgotten pause, a wrong schedule, or a job that is gone. Looking back
      # outlasts a restart. The bound suits daily jobs; select by job_name to give others their own.
      - alert: MainspringJobSilent
        expr: >
          time() - max by (job, job_name)
          (max_over_time(mainspring_job_last_success_timestamp_seconds[2d])) > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job_name }} has not succeeded for over a day"

      # Jobs past max_job_metrics have no series for the rules above to see.
      - alert: MainspringJobsNeedAttention
        expr: >
          sum without (condition) (mainspring_jobs{condition=~"stuck|overdue|failing"}) > 0
          and mainspring_jobs_without_metrics > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs on {{ $labels.instance }} are stuck, overdue or failing"

      - alert: MainspringRunsLate
        expr: histogram_quantile(0.99, rate(mainspring_run_lateness_seconds_bucket[10m])) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Runs on {{ $labels.instance }} start over 5 seconds late"

      - alert: MainspringExecutorBacklog
        expr: min_over_time(mainspring_executor_queued_tasks[10m]) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The queue of the executor {{ $labels.executor }} does not drain"

      - alert: MainspringExecutorRejecting
        expr: increase(mainspring_executor_rejected_tasks_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The executor {{ $labels.executor }} is turning work away"
