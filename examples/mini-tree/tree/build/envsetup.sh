# shellcheck shell=bash
# A stand-in for AOSP's: `m` copies sources to where the artifacts would be.
# Like the real one, it reads an unset variable, and so cannot be run under `set -u`.
TOP=${TOP}$PWD

lunch() {
  [[ $1 == aosp_cf_x86_64_phone-* ]] || { echo "Invalid lunch combo: $1" >&2; return 1; }
  local out=${OUT_DIR:-out}
  [[ $out == /* ]] || out=$TOP/$out
  export ANDROID_PRODUCT_OUT=$out/target/product/vsoc_x86_64
}

_install() {
  mkdir -p "$(dirname "$ANDROID_PRODUCT_OUT/$1")"
  cat "${@:2}" >"$ANDROID_PRODUCT_OUT/$1"
}

m() {
  echo "[100% 1/1] building ${*:-droid}"
  if grep -rn --include='*.java' --include='*.cpp' '#error' frameworks hardware; then
    echo '#### failed to build some targets (1 seconds) ####'
    return 1
  fi
  local all=" ${*:-SystemUI paneld selinux_policy} "
  _install module-info.json build/module-info.json
  _install system/framework/services.jar frameworks/base/services/*.java
  [[ $all != *" SystemUI "* ]] || _install system_ext/priv-app/SystemUI/SystemUI.apk frameworks/base/packages/SystemUI/*.java
  [[ $all != *" paneld "* ]] || { _install vendor/bin/paneld hardware/panel/*.cpp; chmod +x "$ANDROID_PRODUCT_OUT/vendor/bin/paneld"; }
  [[ $all != *" selinux_policy "* ]] || _install system/etc/selinux/plat_sepolicy.cil system/sepolicy/*.te
  [[ $# -gt 0 ]] || _install system.img frameworks/base/services/*.java system/sepolicy/*.te
  printf '\n\033[0;32m#### build completed successfully (1 seconds) ####\033[00m\n'
}
