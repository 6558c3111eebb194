# Run by a pipeline schedule. Each night's results stay on the runner, in $HISTORY, and the job
# fails if tonight's build is more than 3% worse than those since the last step.
nightly:
  tags: [board]
  resource_group: nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    BOARD: pi@board.local
    HISTORY: /var/lib/nightly
  script:
    - make bench
    - harvest -target "$BOARD" -runs 6 -collect stacks -send bench
      -label "$CI_COMMIT_SHORT_SHA" -result-dir "$HISTORY/$CI_JOB_ID" -- '[[files]]/bench'
    - analyze -fail-above 3
      -c "history until=$CI_COMMIT_SHORT_SHA junit=history.xml html=history.html" "$HISTORY"
  allow_failure:
    exit_codes: 4 # inconclusive, as on the first three nights
  artifacts:
    when: always
    paths: [history.html]
    reports:
      junit: history.xml
