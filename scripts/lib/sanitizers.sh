# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154
# The library under ASan and UBSan, loaded into an ordinary server. Source server.sh first.

stage_sanitized_build() {
    # test/fuzz/checked_context.c says why.
    [ "$(server_major)" = 15 ] || die "the sanitizers need PostgreSQL 15"
    "$root/scripts/install-packages" fuzz
    link_sources "$root/build/sanitize"
    stage_build "$root/build/sanitize" CC=clang CXX=clang++ with_sanitizers=yes \
        with_gateway=no with_kafka=no
    install -m 644 "$root/test/fuzz/leaks.supp" "$scratch"

    # Started by a malloc inside another library's constructor, ASan can deadlock in
    # gettext. An empty library that the loader initializes first starts it before that.
    clang -shared -fsanitize=address -Wl,-z,initfirst -x c /dev/null -o "$scratch/start_asan.so"
    chmod 644 "$scratch/start_asan.so"
    server_environment=(
        ASAN_OPTIONS=handle_abort=1:allocator_may_return_null=1
        "LD_PRELOAD=$(clang -print-file-name="libclang_rt.asan-$(uname -m).so") $scratch/start_asan.so"
        "LSAN_OPTIONS=suppressions=$scratch/leaks.supp:print_suppressions=0"
        UBSAN_OPTIONS=print_stacktrace=1
    )
}

# Usage: check_sanitizer_reports LOG
check_sanitizer_reports() {
    if grep -E -A 30 'ERROR: [A-Za-z]+Sanitizer|runtime error: ' "$1"; then
        echo "not ok - the server's log holds the reports above"
        return 1
    fi
    echo "ok - no leak, bad access or undefined behaviour"
}
