# shellcheck shell=bash
# shellcheck disable=SC2154
# Java programs on the jars that "scripts/install-packages java" fetched. Source common.sh first.

[ -f "$tools/jars/.packages" ] || die "no jars; run scripts/install-packages java"

jars=$tools/jars
java_sources=$root/test/java

# Pravega's programs have jars of their own.
use_pravega_jars() {
    jars=$tools/pravega-jars
    java_sources=$root/test/java/pravega
    [ -f "$jars/.packages" ] || die "no jars; run scripts/install-packages java"
}

# Usage: compile_java DIRECTORY
# Every warning is an error, but for those about the jars' own manifests and annotations.
compile_java() {
    javac -J-XX:TieredStopAtLevel=1 -Xlint:all,-path,-classfile -Werror -proc:none -encoding UTF-8 \
        -cp "$jars/*" -d "$1" "$java_sources"/*.java
}

# Usage: exec_java DIRECTORY CLASS [ARGUMENT...]
# Replaces this process, so that signals reach the JVM. The default options favour a quick start.
exec_java() {
    local options

    read -ra options <<<"${JAVA_OPTIONS:--Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC}"
    exec java "${options[@]}" -Dfile.encoding=UTF-8 -Djava.net.preferIPv4Stack=true \
        -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$1:$java_sources:$jars/*" "${@:2}"
}
