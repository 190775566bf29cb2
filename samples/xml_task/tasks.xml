<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:task="http://www.springframework.org/schema/task">
  <task:scheduler id="timers" pool-size="2"/>
  <task:scheduled-tasks scheduler="timers">
    <task:scheduled ref="reports" method="summarise" cron="0/2 * * * * ?"/>
  </task:scheduled-tasks>
</beans>
