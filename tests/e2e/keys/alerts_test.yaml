# SPDX-License-Identifier: Apache-2.0
rule_files: [../../../packaging/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'keywall_info{instance="a", version="1"}', values: 1x20 stale}
      - {series: 'keywall_info{instance="upgraded", version="1"}', values: 1x20 stale}
      - {series: 'keywall_info{instance="upgraded", version="2"}', values: _x21 1x60}
      - {series: 'keywall_keys_exposed{policy="p"}', values: 0x20 1x60}
      - {series: 'keywall_policy_protects_nothing{policy="p"}', values: 0x20 1x60}
      - {series: 'keywall_policy_protects_nothing{policy="restarted"}', values: 0x30 1x9 0x30}
      - {series: 'keywall_keys_loaded{policy="on-demand"}', values: 1 0x80}
      - {series: 'keywall_keys_loaded{policy="never"}', values: _x10 0x70}
      - {series: 'keywall_events_total{outcome="fault"}', values: _x35 1x20 2x20}
      - {series: 'keywall_events_total{outcome="audit"}', values: 0+1x80}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="KeywallKeyExposed"}', value: 1}
          - {labels: '{alertname="KeywallPolicyProtectsNothing"}', value: 2}
          - {labels: '{alertname="KeywallViolations"}', value: 1}
          - {labels: '{alertname="KeywallDaemonDown"}', value: 1}
      - expr: count(ALERTS{alertname="KeywallViolations"})
        eval_time: 50m
        exp_samples: []
      - expr: count(ALERTS{alertname="KeywallViolations"})
        eval_time: 60m
        exp_samples: [{labels: '{}', value: 1}]
