<?xml version="1.0" encoding="utf-8"?>
<testsuites name="adbgate">
<testsuite name="sample release" timestamp="2027-01-02T10:11:44+00:00" tests="2" failures="0" errors="0" skipped="0">
<properties>
<property name="adbgate.result" value="PASS"/>
</properties>
<testcase classname="fake_phone" name="scenario.toml"/>
<testcase classname="fake_phone" name="sidebar"/>
</testsuite>
</testsuites>
