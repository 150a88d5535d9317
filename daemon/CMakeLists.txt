find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp yaml-0.1)

add_compile_definitions(KEYWALL_VERSION="${PROJECT_VERSION}"
                        KEYWALL_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")

add_library(keywall_base STATIC
  base/cgroups.cpp
  base/elf_file.cpp
  base/elf_note.cpp
  base/files.cpp
  base/glob.cpp
  base/json.cpp
  base/loader_variables.cpp
  base/open_elf.cpp
  base/path_walk.cpp
  base/proc.cpp
  base/root.cpp
  base/subprocess.cpp
  base/system_calls.cpp
  base/text.cpp
  base/unix_socket.cpp
  kernel/preemption.cpp
)
target_link_libraries(keywall_base PUBLIC fmt::fmt tl::expected keywall_hardening
                                   PRIVATE PkgConfig::LIBELF)

add_library(keywall_policy STATIC
  policy/architecture.cpp
  policy/blind/compile.cpp
  policy/blind/rule.cpp
  policy/blind/unchecked.cpp
  policy/blind/version_1.cpp
  policy/containers.cpp
  policy/detailed/compile.cpp
  policy/detailed/expression.cpp
  policy/detailed/fit.cpp
  policy/detailed/parser.cpp
  policy/detailed/rule.cpp
  policy/detailed/scope.cpp
  policy/detailed/tokens.cpp
  policy/diagnostics.cpp
  policy/domain_privileges.cpp
  policy/draft_text.cpp
  policy/encoding.cpp
  policy/field.cpp
  policy/grant.cpp
  policy/kernel.cpp
  policy/libraries.cpp
  policy/load.cpp
  policy/markers.cpp
  policy/parse.cpp
  policy/policy_files.cpp
  policy/profile_compile.cpp
  policy/profile_exports.cpp
  policy/profile_files.cpp
  policy/profile_parse.cpp
  policy/profile_rule.cpp
  policy/profile_tables.cpp
  policy/program.cpp
  policy/resolve.cpp
  policy/returns.cpp
  policy/sdk.cpp
  policy/suggest.cpp
  policy/tls.cpp
  policy/tree.cpp
  policy/vetting.cpp
  systemd/unit.cpp
)
target_link_libraries(keywall_policy PUBLIC keywall_base PRIVATE PkgConfig::YAML)

add_library(keywall_hooks STATIC
  kernel/edited_map.cpp
  kernel/hooks.cpp
  kernel/hooks_check.cpp
  kernel/hooks_pins.cpp
  kernel/hooks_rules.cpp
  kernel/hooks_targets.cpp
  kernel/mounts.cpp
  kernel/private_paths.cpp
  kernel/privileges.cpp
  kernel/privileges_trial.cpp
  kernel/trial_calls.cpp
)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(keywall_hooks PRIVATE
    kernel/hooks_load.cpp kernel/hooks_probes.cpp kernel/hooks_routes.cpp kernel/hooks_trial.cpp)
endif()
target_link_libraries(keywall_hooks PUBLIC keywall_base PRIVATE keywall_bpf)
keywall_unit_test(hooks_test SOURCES kernel/hooks_rules_test.cpp kernel/trial_calls_test.cpp
                  LIBRARIES keywall_hooks)

add_library(keywall_service STATIC
  kernel/module.cpp
  service/claims.cpp
  service/container.cpp
  service/event_log.cpp
  service/holdings.cpp
  service/key_marks.cpp
  service/monitor_file.cpp
  service/moved_paths.cpp
  service/off_switch.cpp
  service/policies.cpp
  service/process.cpp
  service/report_socket.cpp
  service/runtime_calls.cpp
  service/runtime_dir.cpp
  service/snapshot.cpp
  service/staged_file.cpp
  service/state.cpp
  service/unprotected.cpp
  systemd/journal.cpp
)
target_link_libraries(keywall_service PUBLIC keywall_policy PkgConfig::LIBSYSTEMD PRIVATE ZLIB::ZLIB)
keywall_unit_test(daemon_test SOURCES base/root_test.cpp policy/policy_test.cpp service/event_log_test.cpp
                  service/snapshot_test.cpp
                  LIBRARIES keywall_service)

find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
add_library(keywall_api STATIC
  api/advice.cpp
  api/client.cpp
  api/container_replies.cpp
  api/explain.cpp
  api/kernel_replies.cpp
  api/key_replies.cpp
  api/loop.cpp
  api/metrics.cpp
  api/peers.cpp
  api/replies.cpp
  api/server.cpp
  api/words.cpp
  api/worker.cpp
)
target_link_libraries(keywall_api PUBLIC keywall_service keywall_proto PRIVATE ${GRPC_REFLECTION})

add_library(keywall_command_line STATIC cli/command_line.cpp)
target_link_libraries(keywall_command_line PUBLIC keywall_base)
# CLI11 runs once, on a few words: optimising it would only slow the build.
target_compile_options(keywall_command_line PRIVATE -Og)

add_library(keywall_drop_in STATIC systemd/drop_in.cpp)
target_link_libraries(keywall_drop_in PUBLIC keywall_policy)
keywall_unit_test(drop_in_test SOURCES systemd/drop_in_test.cpp LIBRARIES keywall_drop_in)

find_package(OpenSSL 3.0 REQUIRED)
add_library(keywall_keys STATIC
  discover/survey.cpp
  keys/key_file.cpp
  keys/tls_library.cpp
  keys/warnings.cpp
  verify/memory.cpp
  verify/secrets.cpp
)
target_link_libraries(keywall_keys PUBLIC keywall_service OpenSSL::Crypto)

add_library(keywall_rollout STATIC
  rollout/daemon.cpp
  rollout/disable.cpp
  rollout/enable.cpp
  rollout/keys.cpp
  rollout/knock.cpp
  rollout/members.cpp
  rollout/plan.cpp
  rollout/settled.cpp
  rollout/switches.cpp
  systemd/bus.cpp
  systemd/manager.cpp
)
target_link_libraries(keywall_rollout PRIVATE keywall_api keywall_drop_in keywall_keys
                                              PkgConfig::LIBSYSTEMD)

add_executable(keywall
  cli/check.cpp
  cli/discover.cpp
  cli/doctor.cpp
  cli/domains.cpp
  cli/events.cpp
  cli/header_options.cpp
  cli/kernel.cpp
  cli/keys.cpp
  cli/learn.cpp
  cli/learn_confine.cpp
  cli/main.cpp
  cli/message_json.cpp
  cli/metrics.cpp
  cli/open_guards.cpp
  cli/processes.cpp
  cli/profile.cpp
  cli/reload.cpp
  cli/rewrite.cpp
  cli/rollout.cpp
  cli/run.cpp
  cli/scan.cpp
  cli/scan_input.cpp
  cli/status.cpp
  cli/table.cpp
  cli/terminal.cpp
  cli/verify.cpp
  cli/verify_subject.cpp
  cli/version.cpp
  cli/why.cpp
  discover/draft.cpp
  discover/key_places.cpp
  discover/offers.cpp
  doctor/daemon.cpp
  doctor/drop_ins.cpp
  doctor/host.cpp
  doctor/module.cpp
  learn/confinement.cpp
  learn/draft.cpp
  learn/loans.cpp
  learn/new_files.cpp
  learn/outcome.cpp
  learn/reach.cpp
  learn/refine.cpp
  learn/trial.cpp
  learn/verdict.cpp
  run/child.cpp
  run/command.cpp
  run/embedded.cpp
  run/installed.cpp
  run/rehearsal.cpp
)
target_link_libraries(keywall PRIVATE keywall_command_line keywall_api)
if(TARGET keywall_inspect)
  add_subdirectory(headers)
  add_subdirectory(runc)
  target_link_libraries(keywall PRIVATE keywall_headers keywall_inspect Zydis)
else()
  get_target_property(sources keywall SOURCES)
  list(FILTER sources EXCLUDE REGEX "^(cli/)?(discover|header|learn|profile|rewrite|scan|verify)")
  set_property(TARGET keywall PROPERTY SOURCES ${sources} cli/x86_verbs.cpp)
endif()
target_link_libraries(keywall PRIVATE keywall_rollout keywall_keys)

add_executable(keywalld
  keywalld/event_journal.cpp
  keywalld/main.cpp
  keywalld/path_watcher.cpp
  keywalld/runtime_socket.cpp
  keywalld/system_daemon.cpp
  service/container_keeper.cpp
  service/container_keys.cpp
  service/hook_source.cpp
  service/installer.cpp
  service/key_tracker.cpp
  service/policy_reader.cpp
  service/unload.cpp
  systemd/activation.cpp
  systemd/notify.cpp
)
target_link_libraries(keywalld PRIVATE keywall_command_line keywall_api keywall_hooks)

set_target_properties(keywall keywalld PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${KEYWALL_BIN_DIR})
install(TARGETS keywall keywalld RUNTIME DESTINATION bin)
