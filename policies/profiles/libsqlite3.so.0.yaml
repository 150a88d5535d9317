# SPDX-License-Identifier: Apache-2.0
# SQLite 3.40, for protect. The methods of a virtual table or a VFS extend the library and work on
# its structs, so they are not callbacks here: they run inside the domain.
version: 1

allocators: [sqlite3_malloc, sqlite3_malloc64, sqlite3_mprintf, sqlite3_realloc, sqlite3_realloc64,
             sqlite3_str_append, sqlite3_str_appendall, sqlite3_str_appendchar, sqlite3_str_appendf,
             sqlite3_str_finish, sqlite3_str_new, sqlite3_str_vappendf, sqlite3_vmprintf]

structs:
  text_pointer:
    size: 8
    fields: {0: string}
  table_pointer:
    size: 8
    fields: {0: strings prefix(1)}

callbacks:
  row: {3: strings int(2), 4: strings int(2)}
  function: {3: in int(2) * 8}
  collation: {3: in int(2), 5: in int(4)}
  collation_needed: {4: string}
  authorizer: {3: string, 4: string, 5: string, 6: string}
  statement: {2: string}
  # SQL text or a 64-bit time, by the kind of event.
  event: {4: string 8}
  update: {3: string, 4: string}
  wal: {3: string}

functions:
  sqlite3_exec: {3: callback row, 5: out text_pointer}
  sqlite3_get_table: {3: out table_pointer, 6: out text_pointer}
  sqlite3_create_function: &function {6: callback function, 7: callback function, 8: callback}
  sqlite3_create_function16: *function
  sqlite3_create_function_v2: {6: callback function, 7: callback function, 8: callback, 9: callback}
  sqlite3_create_window_function:
    {6: callback function, 7: callback, 8: callback, 9: callback function, 10: callback}
  sqlite3_aggregate_context: {returns: out int(2)}
  sqlite3_create_collation: &collation {5: callback collation}
  sqlite3_create_collation16: *collation
  sqlite3_create_collation_v2: {5: callback collation, 6: callback}
  sqlite3_collation_needed: {3: callback collation_needed}
  sqlite3_set_authorizer: {2: callback authorizer}
  sqlite3_trace: {2: callback statement}
  sqlite3_profile: {2: callback statement}
  sqlite3_trace_v2: {3: callback event}
  sqlite3_update_hook: {2: callback update}
  sqlite3_wal_hook: {2: callback wal}
  sqlite3_autovacuum_pages: {2: callback statement, 4: callback}
  sqlite3_busy_handler: {2: callback}
  sqlite3_commit_hook: {2: callback}
  sqlite3_rollback_hook: {2: callback}
  sqlite3_progress_handler: {3: callback}

  # Destructors.
  sqlite3_bind_blob: &fifth {5: callback}
  sqlite3_bind_blob64: *fifth
  sqlite3_bind_pointer: *fifth
  sqlite3_bind_text: *fifth
  sqlite3_bind_text16: *fifth
  sqlite3_bind_text64: *fifth
  sqlite3_result_blob: &fourth {4: callback}
  sqlite3_result_blob64: *fourth
  sqlite3_result_pointer: *fourth
  sqlite3_result_text: *fourth
  sqlite3_result_text16: *fourth
  sqlite3_result_text16be: *fourth
  sqlite3_result_text16le: *fourth
  sqlite3_result_text64: *fourth
  sqlite3_set_auxdata: *fourth

  sqlite3_column_blob: {returns: in sqlite3_column_bytes()}
  sqlite3_column_text: {returns: in sqlite3_column_bytes() + 1}
  sqlite3_column_text16: {returns: in sqlite3_column_bytes16() + 2}
  sqlite3_value_blob: {returns: in sqlite3_value_bytes()}
  sqlite3_value_text: {returns: in sqlite3_value_bytes() + 1}
  sqlite3_value_text16: {returns: in sqlite3_value_bytes16() + 2}
  sqlite3_serialize: {returns: own size-at(3)}
  sqlite3_vfs_find: {returns: in 168}
  sqlite3_bind_parameter_name: &string {returns: string}
  sqlite3_column_database_name: *string
  sqlite3_column_decltype: *string
  sqlite3_column_name: *string
  sqlite3_column_origin_name: *string
  sqlite3_column_table_name: *string
  sqlite3_create_filename: *string
  sqlite3_db_filename: *string
  sqlite3_db_name: *string
  sqlite3_errmsg: *string
  sqlite3_expanded_sql: *string
  sqlite3_sql: *string
  sqlite3_vtab_collation: *string
  sqlite3_load_extension: {4: out text_pointer}
  sqlite3_table_column_metadata: {5: out text_pointer, 6: out text_pointer}

  # These may be given back what the library handed out.
  sqlite3_free: &given_back {1: in 0}
  sqlite3_msize: *given_back
  sqlite3_free_table: *given_back
  sqlite3_vfs_register: *given_back
  sqlite3_vfs_unregister: *given_back
  sqlite3_realloc: {1: own sqlite3_msize(), returns: own int(2)}
  sqlite3_realloc64: {1: own sqlite3_msize(), returns: own size(2)}
  sqlite3_deserialize: {3: own size(4)}

  # These look before and past the end of a file's name, so they need its original.
  sqlite3_database_file_object: *given_back
  sqlite3_free_filename: *given_back
  sqlite3_uri_boolean: *given_back
  sqlite3_uri_int64: *given_back
  sqlite3_filename_database: &name_part {1: in 0, returns: string}
  sqlite3_filename_journal: *name_part
  sqlite3_filename_wal: *name_part
  sqlite3_uri_key: *name_part
  sqlite3_uri_parameter: *name_part
