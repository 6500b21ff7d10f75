<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{{ name }}" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}" skipped="{{ self.count("skipped") }}" time="{{ seconds }}">
  {%- for case in cases %}
    <testcase classname="{{ case.class }}" name="{{ case.name }}"{% if let Some((file, line)) = case.file %} file="{{ file }}" line="{{ line }}"{% endif %}>
    {%- if let Some((tag, message)) = case.outcome %}
      <{{ tag }} message="{{ message }}">{{ case.details }}</{{ tag }}>
    {%- else %}
      <system-out>{{ case.details }}</system-out>
    {%- endif %}
    </testcase>
  {%- endfor %}
  </testsuite>
</testsuites>

