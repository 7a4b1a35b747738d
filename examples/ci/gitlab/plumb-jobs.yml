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

# Puts in $contracts what the last good pipeline of each merged request showed. A push without one can change nothing.
.plumb-contracts:
  script:
    - &fetch-contracts |
      fetch_contracts() {
        contracts="$(mktemp -d)"
        api() { curl --silent --show-error --fail --location --header "PRIVATE-TOKEN: $PLUMB_GITLAB_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1"; }
        for commit in $(git rev-list --first-parent "$PLUMB_SINCE..HEAD"); do
          requests="$(api "repository/commits/$commit/merge_requests")"
          for request in $(node -p 'JSON.parse(process.argv[1]).filter((one) => one.state === "merged").map((one) => one.iid).join(" ")' "$requests"); do
            mkdir -p "$contracts/$request"
            # With merged results pipelines, the reference ends in "merge".
            api "jobs/artifacts/refs%2Fmerge-requests%2F$request%2Fhead/raw/contracts.tar?job=report" | tar -x -C "$contracts/$request" || true
          done
        done
      }

.plumb-plan:
  extends: .plumb
  dependencies: []
  variables:
    PLUMB_CACHE_DIR: $CI_PROJECT_DIR/.terraform/plumb-cache
  # Large providers' schemas. Keep GitLab's default of separate caches for protected branches.
  cache:
    key: plumb
    paths: [.terraform/plumb-cache]
  script:
    - *fetch-contracts
    - |
      if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then
        fetch_contracts
        plumb roots plan -names="$PLUMB_ROOTS" -contract="$contracts" -out="results/plan-$PLUMB_JOB.json"
      else
        plumb roots plan -names="$PLUMB_ROOTS" -base="$PLUMB_SINCE" -contract-out="contracts/$PLUMB_JOB.json" -out="results/plan-$PLUMB_JOB.json"
      fi
  artifacts:
    when: always
    paths: [results, contracts]

.plumb-apply:
  extends: .plumb-plan
  script:
    - *fetch-contracts
    - fetch_contracts
    - plumb roots apply -auto-approve -verify -names="$PLUMB_ROOTS" -contract="$contracts" -out="results/apply-$PLUMB_JOB.json"
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

.plumb-report:
  extends: .plumb
  script:
    # Outside the checkout, these are not taken for a change.
    - mkdir -p results contracts && saved="$(mktemp -d)" && mv results contracts "$saved"
    - |
      if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then
        plumb roots report -base="$PLUMB_SINCE" -incident="It is merged" -allow=weakened-guard "$saved/results"
      else
        plumb roots report -base="$PLUMB_SINCE" "$saved/results"
      fi
    - tar -cf contracts.tar -C "$saved" contracts
  artifacts:
    paths: [contracts.tar]
  rules:
    - when: always
