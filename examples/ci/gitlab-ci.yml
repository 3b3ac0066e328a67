# Copy to .gitlab-ci.yml. The runner needs Python 3.11 or newer, and a running adb server.
# Set these CI/CD variables:
#   ADBGATE_SOURCE  a checkout of adbgate, or git+https://HOST/PATH.git@COMMIT
#   SERIALS         the devices' serials, with commas between them
#   FINGERPRINT     the ro.build.fingerprint of the build
variables:
  DEVICE_COUNT: "1"

verify:
  tags: [android]
  timeout: 30m
  resource_group: android-devices
  before_script:
    - python3 -m venv --clear .adbgate-venv
    - . .adbgate-venv/bin/activate
    - pip install "${ADBGATE_SOURCE:?}"
  script:
    - adbgate verify --serial="$SERIALS" --wait=300 --report-dir=reports/ci
    - adbgate gate reports/ci --devices="$DEVICE_COUNT" --fingerprint="$FINGERPRINT" --max-age=24h
  after_script:
    - |
      if [ "$CI_JOB_STATUS" = failed ]; then
        . .adbgate-venv/bin/activate
        adbgate doctor --serial="$SERIALS" --report-dir=reports/ci
      fi
  artifacts:
    when: always
    paths: [reports/ci]
    reports:
      junit: reports/ci/junit.xml
