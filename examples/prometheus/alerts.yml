# Scrape /metrics of each `kova-feed serve` or `run` under the job name "kova-feed", and of each `copy` under another.
groups:
  - name: kova-feed
    rules:
      - alert: KovaFeedUnobserved
        expr: absent(up{job="kova-feed"} == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No gateway answers, so no other alert of the feed can fire.

      - alert: KovaFeedUnhealthy
        expr: kova_feed_healthy == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Iggy, a relay, a hook or a group makes no progress. `kova-feed status` prints the cause and the fix.

      - alert: KovaFeedGap
        expr: time() - kova_feed_last_gap_timestamp_seconds < 3600
        labels: { severity: page }
        annotations:
          summary: A relay or a hook has published a gap, so writes may be missing. `kova-feed tail --from 2h --until now | grep gap` prints its cause.

      - alert: KovaFeedGroupGap
        expr: increase(kova_feed_group_gaps_total[1h]) > 0
        labels: { severity: page }
        annotations:
          summary: The group {{ $labels.name }} has met a gap, so it may have missed writes. Its log names the cause.

      - alert: KovaFeedOplogRunningOut
        expr: kova_feed_relay_oplog_left_seconds < 6 * 3600 and kova_feed_relay_lag_seconds > 60
        for: 5m
        labels: { severity: page }
        annotations:
          summary: The relay {{ $labels.name }} is behind, and the oplog may soon lose its place.

      - alert: KovaFeedGroupBehind
        expr: kova_feed_group_lag_seconds > 900
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The group {{ $labels.name }} is over 15 minutes behind. It must catch up within the topic's retention.

      - alert: KovaFeedDeadLetters
        expr: kova_feed_group_dead_letters > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The group {{ $labels.name }} has dead letters. `kova-feed dead-letters` lists them.

      - alert: KovaFeedCopyNotVerified
        expr: kova_feed_copy_last_verify_result{result=~"wrong|failed"} == 1
        labels: { severity: ticket }
        annotations:
          summary: The last verify of {{ $labels.name }} has the result "{{ $labels.result }}". Run `kova-feed verify` with `--repair`.

      - alert: KovaFeedIggyNodeDown
        expr: kova_feed_iggy_node_up == 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The Iggy node {{ $labels.name }} is down. The feed stops once a majority is.
