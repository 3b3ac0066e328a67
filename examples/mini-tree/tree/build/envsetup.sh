# shellcheck shell=bash
# A stand-in for AOSP's: `m` copies sources to where the artifacts would be.
# Like the real one, it reads an unset variable, and so cannot be run under `set -u`.
TOP=${TOP}$PWD

lunch() {
  [[ $1 == aosp_cf_x86_64_phone-* ]] || { echo "Invalid lunch combo: $1" >&2; return 1; }
  export ANDROID_PRODUCT_OUT=$TOP/out/target/product/vsoc_x86_64
}

m() {
  mkdir -p "$ANDROID_PRODUCT_OUT/system/framework"
  echo "[100% 1/1] building ${*:-droid}"
  cat frameworks/base/services/*.java >"$ANDROID_PRODUCT_OUT/system/framework/services.jar"
  [[ $# -gt 0 ]] || cat frameworks/base/services/*.java system/sepolicy/*.te >"$ANDROID_PRODUCT_OUT/system.img"
  printf '\n\033[0;32m#### build completed successfully (1 seconds) ####\033[00m\n'
}
