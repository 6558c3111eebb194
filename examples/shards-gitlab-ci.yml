# Three jobs share the traces, each on the board of its runner; a fourth judges them as one.
measure:
  tags: [board]
  parallel: 3
  script:
    - harvest -config two-drivers.json -shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" -result-dir results
  artifacts:
    paths: [results/]

judge:
  needs: [measure]
  script:
    - analyze -fail-above 3 -c 'verdict junit=verdict.xml' -c 'report report.html' results
  allow_failure:
    exit_codes: 4 # inconclusive
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: verdict.xml
