# Prometheus alert rules. They expect one installation, scraped under the job name "paidonce".
# Every process reports the same figures, so each rule takes the largest.
groups:
  - name: paidonce
    rules:
      - alert: PaidonceDown
        expr: absent(up{job="paidonce"} == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No process answers /metrics.
          description: paidonce or its database is down, or the scrape's API key was removed.

      - alert: PaidonceWorkStuck
        expr: max by (kind) (paidonce_oldest_unfinished_seconds{kind=~"events|operations|notices"}) > 300
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Unfinished {{ $labels.kind }} have waited for {{ $value | humanizeDuration }}."
          description: No worker runs, paidonce is paused, or a provider or the shop is not answering. The log says which.

      - alert: PaidonceScheduleLate
        expr: max by (kind) (paidonce_oldest_unfinished_seconds{kind!~"events|operations|notices"}) > 900
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Scheduled work on {{ $labels.kind }} is {{ $value | humanizeDuration }} late."
          description: Add workers, or raise the account's requestsPerSecond if its provider allows.

      - alert: PaidonceBacklog
        expr: max by (kind) (paidonce_backlog) > 5000
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "At least {{ $value }} {{ $labels.kind }} are waiting."
          description: Add workers, or raise the account's requestsPerSecond if its provider allows.

      - alert: PaidonceAccountBroken
        expr: max by (kind) (paidonce_open_cases{kind=~"credentials_refused|signatures_failing"}) > 0
        labels: { severity: page }
        annotations:
          summary: "An account has a {{ $labels.kind }} case."
          description: Its API key or webhook secret is wrong. Run `paidonce doctor` and `paidonce cases`.

      - alert: PaidonceCasesOpen
        expr: max by (kind) (paidonce_open_cases) > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} cases need a person."
          description: Open the console, or run `paidonce cases`.

      - alert: PaidonceWebhooksRefused
        expr: max by (account, reason) (paidonce_webhooks_refused_last_hour) > 10
        labels: { severity: ticket }
        annotations:
          summary: "Webhooks for {{ $labels.account }} are refused: {{ $labels.reason }}."
          description: The secret or the clock is wrong, a proxy changes the body, or a stranger is posting.

      - alert: PaidonceUnreconciled
        expr: max by (account) (paidonce_unreconciled_seconds) > 2 * 86400
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.account }} has not been reconciled for {{ $value | humanizeDuration }}."
          description: Run `paidonce reconcile`, which says why it fails.

      - alert: PaidoncePaused
        expr: max(paidonce_paused) == 1
        for: 1h
        labels: { severity: page }
        annotations:
          summary: Refunds, charges and notices have been held back for an hour.
          description: Run `paidonce reconcile`, then `paidonce resume`.
