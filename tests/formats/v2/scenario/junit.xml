<?xml version="1.0" encoding="utf-8"?>
<testsuites name="adbgate">
<testsuite name="scenario" time="0.093" timestamp="2027-01-02T10:11:39.616+00:00" tests="11" failures="0" errors="0" skipped="0">
<properties>
<property name="adbgate.result" value="PASS"/>
<property name="adbgate.source" value="device"/>
<property name="adbgate.run_id" value="20270102T101139Z-b382a91f"/>
<property name="adbgate.measured" value="PSS of system_server = 20480 kB"/>
</properties>
<testcase classname="scenario" name="adbgate/suites/test_sidebar.py::test_boot_completed" time="0.002">
<system-out>sys.boot_completed = 1
cause: ok
$ getprop sys.boot_completed  (exit 0, 3 ms)
  1</system-out>
</testcase>
<testcase classname="scenario" name="adbgate/suites/test_sidebar.py::test_system_server_is_stable" time="0.002">
<system-out>system_server pid = 1423
cause: ok
$ pidof system_server  (exit 0, 6 ms)
  1423
$ getprop  (exit 0, 7 ms)
  [init.svc.logd]: [running]
  [logd.ready]: [true]
  [persist.sidebar.mode]: [own]
  [persist.sys.boot.reason.history]: [reboot,90
  shutdown,10]
  [ro.build.fingerprint]: [adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys]
  [ro.build.id]: [SYNTHETIC]
  [ro.build.type]: [userdebug]
  [ro.build.version.incremental]: [1]
  [ro.build.version.release]: [17]
  [ro.build.version.sdk]: [37]
  [ro.debuggable]: [1]
  [ro.product.device]: [fake]
  [ro.product.model]: [Fake phone]
  [ro.product.name]: [fake_phone]
  [ro.serialno]: [SAMPLE1]
  [sys.boot.reason]: [reboot]
  [sys.boot_completed]: [1]
  [sys.system_server.start_count]: [1]
  [sys.system_server.start_elapsed]: [9000]
  [sys.system_server.start_uptime]: [9000]</system-out>
</testcase>
<testcase classname="scenario" name="adbgate/suites/test_sidebar.py::test_crash_buffer_is_clean" time="0.002">
<system-out>crash buffer clean since boot (btime 100)
cause: ok
time: btime 100 is 1970-01-01 00:01:40 UTC on the device's clock
$ logcat -S -b crash  (exit 0, 4 ms)
  size/num crash              Total
  Total    0/0                0/0
  Now                         0/0
  
$ dumpsys dropbox --file  (exit 0, 3 ms)
  Drop box contents: 0 entries
  Max entries: 1000
  
  (No entries found.)
$ logcat -g -b crash  (exit 0, 4 ms)
  crash: ring buffer is 256 KiB (0 B consumed, 0 B readable), max entry is 5120 B, max payload is 4068 B
$ cat /proc/uptime /proc/$(pidof logd)/stat /proc/$(pidof servicemanager)/stat /proc/$(pidof system_server)/stat  (exit 0, 4 ms)
  1798884600.08 0.00
  212 (logd) S 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 100 0 0
  cpu  9120 310 7044 880215 402 0 96 0 0 0
  cpu0 9120 310 7044 880215 402 0 96 0 0 0
  intr 1204518 0 9
  ctxt 2381906
  btime 100
  processes 5120
  procs_running 1
  procs_blocked 0
  1423 (system_server) S 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 200 0 0
$ logcat -d -v threadtime,epoch,nsec,printable -b events am_crash:I '*:S'  (exit 0, 5 ms)
$ logcat -b crash -d -v threadtime,epoch,nsec,printable '*:V'  (exit 0, 3 ms)
$ cat /proc/stat  (exit 0, 5 ms)
  cpu  9120 310 7044 880215 402 0 96 0 0 0
  cpu0 9120 310 7044 880215 402 0 96 0 0 0
  intr 1204518 0 9
  ctxt 2381906
  btime 100
  processes 5120
  procs_running 1
  procs_blocked 0
$ getprop  (exit 0, 7 ms; see another check)</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::root" time="0.012">
<system-out>root
cause: ok
$ cat /proc/sys/kernel/random/boot_id  (exit 0, 0 ms)
  87bc8d62-c4bf-4a65-b115-8c83771cbc2f
$ id -u  (exit 0, 1 ms)
  2000
$ adb root  (exit 0, 1 ms)
  restarting adbd as root
$ id -u  (exit 0, 1 ms)
  0</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::set_property persist.sidebar.mode" time="0.006">
<system-out>set_property persist.sidebar.mode
cause: ok
$ getprop persist.sidebar.mode  (exit 0, 1 ms)
  own
$ id -u  (exit 0, 1 ms)
  0
$ getprop  (exit 0, 1 ms)
  [init.svc.logd]: [running]
  [logd.ready]: [true]
  [persist.sidebar.mode]: [own]
  [persist.sys.boot.reason.history]: [reboot,90
  shutdown,10]
  [ro.build.fingerprint]: [adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys]
  [ro.build.id]: [SYNTHETIC]
  [ro.build.type]: [userdebug]
  [ro.build.version.incremental]: [1]
  [ro.build.version.release]: [17]
  [ro.build.version.sdk]: [37]
  [ro.debuggable]: [1]
  [ro.product.device]: [fake]
  [ro.product.model]: [Fake phone]
  [ro.product.name]: [fake_phone]
  [ro.serialno]: [SAMPLE1]
  [sys.boot.reason]: [reboot]
  [sys.boot_completed]: [1]
  [sys.system_server.start_count]: [1]
  [sys.system_server.start_elapsed]: [9000]
  [sys.system_server.start_uptime]: [9000]
$ setprop persist.sidebar.mode test  (exit 0, 1 ms)
$ getprop persist.sidebar.mode  (exit 0, 1 ms)
  test</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::set_setting global panel_mode" time="0.006">
<system-out>set_setting global panel_mode
cause: ok
$ am get-current-user  (exit 0, 1 ms)
  0
$ settings get --user 0 global panel_mode  (exit 0, 1 ms)
  own
$ id -u  (exit 0, 1 ms)
  0
$ getprop  (exit 0, 1 ms)
  [init.svc.logd]: [running]
  [logd.ready]: [true]
  [persist.sidebar.mode]: [test]
  [persist.sys.boot.reason.history]: [reboot,90
  shutdown,10]
  [ro.build.fingerprint]: [adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys]
  [ro.build.id]: [SYNTHETIC]
  [ro.build.type]: [userdebug]
  [ro.build.version.incremental]: [1]
  [ro.build.version.release]: [17]
  [ro.build.version.sdk]: [37]
  [ro.debuggable]: [1]
  [ro.product.device]: [fake]
  [ro.product.model]: [Fake phone]
  [ro.product.name]: [fake_phone]
  [ro.serialno]: [SAMPLE1]
  [sys.boot.reason]: [reboot]
  [sys.boot_completed]: [1]
  [sys.system_server.start_count]: [1]
  [sys.system_server.start_elapsed]: [9000]
  [sys.system_server.start_uptime]: [9000]
$ settings put --user 0 global panel_mode test  (exit 0, 1 ms)
$ settings get --user 0 global panel_mode  (exit 0, 1 ms)
  test</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::reboot" time="0.043">
<system-out>reboot
cause: ok
$ cat /proc/sys/kernel/random/boot_id  (exit 0, 1 ms)
  3188510a-8cc7-4749-96f4-902ce11999d5
$ getprop  (exit 0, 1 ms)
  [init.svc.logd]: [running]
  [logd.ready]: [true]
  [persist.sidebar.mode]: [test]
  [persist.sys.boot.reason.history]: [reboot,90
  shutdown,10]
  [ro.build.fingerprint]: [adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys]
  [ro.build.id]: [SYNTHETIC]
  [ro.build.type]: [userdebug]
  [ro.build.version.incremental]: [1]
  [ro.build.version.release]: [17]
  [ro.build.version.sdk]: [37]
  [ro.debuggable]: [1]
  [ro.product.device]: [fake]
  [ro.product.model]: [Fake phone]
  [ro.product.name]: [fake_phone]
  [ro.serialno]: [SAMPLE1]
  [sys.boot.reason]: [reboot]
  [sys.boot_completed]: [1]
  [sys.system_server.start_count]: [1]
  [sys.system_server.start_elapsed]: [296]
  [sys.system_server.start_uptime]: [296]
$ id -u  (exit 0, 1 ms)
  2000
$ adb root  (exit 0, 1 ms)
  restarting adbd as root
$ id -u  (exit 0, 1 ms)
  0
$ cat /proc/sys/kernel/random/boot_id  (exit 0, 1 ms)
  3188510a-8cc7-4749-96f4-902ce11999d5</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::type_text hello" time="0.006">
<system-out>type_text hello
cause: ok
$ input text hello  (exit 0, 1 ms)</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::log sidebard /typed/" time="0.006">
<system-out>log sidebard /typed/ has 1 line since 1798884700.324723252
cause: ok
time: 1798884700.324723252 is 2027-01-02 10:11:40 UTC on the device's clock
$ cat /proc/stat  (exit 0, 2 ms)
  cpu  9120 310 7044 880215 402 0 96 0 0 0
  cpu0 9120 310 7044 880215 402 0 96 0 0 0
  intr 1204518 0 9
  ctxt 2381906
  btime 1798884700
  processes 5120
  procs_running 1
  procs_blocked 0
$ logcat -b events,main,system,crash,radio,kernel -B  (exit 0, 6 ms)
  1 record in this boot, 1 of them new
  1798884700.328880674  4321 I sidebard: typed</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::mode" time="0.001">
<system-out>property persist.sidebar.mode = "test"
cause: ok
$ getprop  (exit 0, 3 ms)
  [init.svc.logd]: [running]
  [logd.ready]: [true]
  [persist.sidebar.mode]: [test]
  [persist.sys.boot.reason.history]: [reboot,90
  shutdown,10]
  [ro.build.fingerprint]: [adbgate/fake_phone/fake:17/SYNTHETIC/1:userdebug/test-keys]
  [ro.build.id]: [SYNTHETIC]
  [ro.build.type]: [userdebug]
  [ro.build.version.incremental]: [1]
  [ro.build.version.release]: [17]
  [ro.build.version.sdk]: [37]
  [ro.debuggable]: [1]
  [ro.product.device]: [fake]
  [ro.product.model]: [Fake phone]
  [ro.product.name]: [fake_phone]
  [ro.serialno]: [SAMPLE1]
  [sys.boot.reason]: [reboot]
  [sys.boot_completed]: [1]
  [sys.system_server.start_count]: [1]
  [sys.system_server.start_elapsed]: [296]
  [sys.system_server.start_uptime]: [296]</system-out>
</testcase>
<testcase classname="scenario" name="scenario.toml::memory of system_server" time="0.007">
<system-out>memory of system_server is 20.0 MB (20480 kB) of PSS, within 800 MB
cause: ok
$ pidof system_server  (exit 0, 3 ms)
  1423
$ dumpsys meminfo --local 1423  (exit 0, 1 ms)
  Applications Memory Usage (in Kilobytes):
  Uptime: 90000 Realtime: 90000
  
  ** MEMINFO in pid 1423 [system_server] **
          TOTAL    20480    10240        0        0    40960
   
   App Summary
             TOTAL PSS:    20480            TOTAL RSS:    40960       TOTAL SWAP PSS:        0
   </system-out>
</testcase>
</testsuite>
</testsuites>
