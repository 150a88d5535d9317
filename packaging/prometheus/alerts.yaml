# SPDX-License-Identifier: Apache-2.0
# Prometheus's alerts for "keywall metrics". Name this file in rule_files. See docs/operating.md.
groups:
  - name: keywall
    rules:
      - alert: KeywallKeyExposed
        expr: keywall_keys_exposed > 0
        labels: {severity: critical}
        annotations:
          summary: A service has read a TLS key outside its domain. See "keywall status".

      - alert: KeywallPolicyProtectsNothing
        expr: >-
          keywall_policy_protects_nothing > 0 or keywall_unprotected_processes > 0
          or keywall_container_errors > 0
          or (keywall_keys_loaded and max_over_time(keywall_keys_loaded[1d]) == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A policy's service is down, or runs unprotected. See "keywall status".

      # A series begins at its first event, which increase() doesn't see.
      - alert: KeywallViolations
        expr: >-
          increase(keywall_events_total{outcome!~"audit|change"}[10m]) > 0
          or (keywall_events_total{outcome!~"audit|change"} unless keywall_events_total offset 10m)
        labels: {severity: warning}
        annotations:
          summary: A policy was violated. See "keywall why".

      - alert: KeywallDaemonDown
        expr: >-
          max by (job, instance) (max_over_time(keywall_info[1d]))
          unless on (job, instance) keywall_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: keywalld has stopped answering. Its hooks still hold, but nothing is reported.
