# What the jobs of "plumb roots affected -format=gitlab" extend. Each is given PLUMB_ROOTS and PLUMB_JOB.
.plumb:
  image: node:24
  variables:
    GIT_DEPTH: "0"
  before_script:
    # The file is what "npm pack" makes in a checkout of plumb.
    - npm install --global ./tools/plumbline.tgz
  rules:
    - when: on_success

.plumb-plan:
  extends: .plumb
  dependencies: []
  script:
    - plumb roots plan -names="$PLUMB_ROOTS" -out="results/plan-$PLUMB_JOB.json"
  artifacts:
    when: always
    paths: [results]

.plumb-apply:
  extends: .plumb-plan
  script:
    - plumb roots apply -auto-approve -verify -names="$PLUMB_ROOTS" -out="results/apply-$PLUMB_JOB.json"
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

.plumb-report:
  extends: .plumb
  script:
    # Outside the checkout, the results are not taken for a change.
    - mkdir -p results && saved="$(mktemp -d)" && mv results "$saved"
    - plumb roots report -base="$PLUMB_SINCE" "$saved"
  rules:
    - when: always
