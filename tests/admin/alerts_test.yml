rule_files:
  - ../../runtime/admin/alerts.yml
evaluation_interval: 2m

tests:
  - name: a job that stops succeeding is noticed, even after a restart has lost its series
    interval: 2m
    input_series:
      - series: mainspring_job_last_success_timestamp_seconds{job="shop", instance="a", job_name="nightly"}
        values: 60x100 stale
      - series: mainspring_job_last_success_timestamp_seconds{job="shop", instance="a", job_name="shared"}
        values: 60x800
      - series: mainspring_job_last_success_timestamp_seconds{job="shop", instance="b", job_name="shared"}
        values: 0+120x800
    alert_rule_test:
      - {eval_time: 25h, alertname: MainspringJobSilent, exp_alerts: []}
      - eval_time: 26h10m
        alertname: MainspringJobSilent
        exp_alerts:
          - exp_labels: {severity: warning, job: shop, job_name: nightly}
            exp_annotations: {summary: nightly has not succeeded for over a day}

  - name: a stuck job alerts once, and a brief failure not at all
    interval: 1m
    input_series:
      - {series: 'mainspring_job_stuck{job_name="hog"}', values: 1x30}
      - {series: 'mainspring_job_overdue{job_name="hog"}', values: 1x30}
      - {series: 'mainspring_job_overdue{job_name="starved"}', values: 1x30}
      - {series: 'mainspring_job_failing{job_name="flaky"}', values: 0x14 1x5 0x9}
      - {series: 'mainspring_jobs{instance="a", condition="failing"}', values: 3x30}
      - {series: 'mainspring_jobs{instance="a", condition="paused"}', values: 4x30}
      - {series: 'mainspring_jobs_without_metrics{instance="a"}', values: 900x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: MainspringJobStuck
        exp_alerts:
          - exp_labels: {severity: critical, job_name: hog}
            exp_annotations: {summary: A run of hog does not end}
      - eval_time: 20m
        alertname: MainspringJobOverdue
        exp_alerts:
          - exp_labels: {severity: critical, job_name: starved}
            exp_annotations: {summary: "starved should have started, and has not"}
      - {eval_time: 20m, alertname: MainspringJobFailing, exp_alerts: []}
      - eval_time: 20m
        alertname: MainspringJobsNeedAttention
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "3 jobs on a are stuck, overdue or failing"}
