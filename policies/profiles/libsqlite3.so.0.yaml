# SPDX-License-Identifier: Apache-2.0
version: 2
fits: [0.8]

entries: ["sqlite3_*", "sqlite3changegroup_*", "sqlite3changeset_*", "sqlite3rebaser_*",
          "sqlite3session_*"]
optional: [sqlite3_set_clientdata]
reads-files: [/dev/urandom]
writes-files: ["/var/tmp/etilqs_*", "/usr/tmp/etilqs_*", "/tmp/etilqs_*"]
path-suffixes: [-journal, -wal, -shm]

structs:
  # Before SQLite 3.44 it lacks the last field.
  sqlite3_module:
    size: 200
    fields:
      iVersion: 0 i32
      xCreate: 8 callback connect
      xConnect: 16 callback connect
      xBestIndex: 24 callback
      xDisconnect: 32 callback
      xDestroy: 40 callback
      xOpen: 48 callback
      xClose: 56 callback
      xFilter: 64 callback
      xNext: 72 callback
      xEof: 80 callback
      xColumn: 88 callback
      xRowid: 96 callback
      xUpdate: 104 callback
      xBegin: 112 callback
      xSync: 120 callback
      xCommit: 128 callback
      xRollback: 136 callback
      xFindFunction: 144 callback find_function
      xRename: 152 callback
      xSavepoint: 160 callback when iVersion >= 2
      xRelease: 168 callback when iVersion >= 2
      xRollbackTo: 176 callback when iVersion >= 2
      xShadowName: 184 callback when iVersion >= 3
      xIntegrity: 192 callback when iVersion >= 4
  # The library chains a registered one into its list.
  sqlite3_vfs:
    size: 168
    state: unknown
    fields:
      iVersion: 0 i32
      xOpen: 40 callback open
      xDelete: 48 callback
      xAccess: 56 callback access
      xFullPathname: 64 callback full_path
      xDlOpen: 72 callback
      xDlError: 80 callback fill
      xDlSym: 88 callback
      xDlClose: 96 callback
      xRandomness: 104 callback fill
      xSleep: 112 callback
      xCurrentTime: 120 callback measure
      xGetLastError: 128 callback fill
      xCurrentTimeInt64: 136 callback measure when iVersion >= 2
  va_list: {size: 24, state: none, unchecked: true}

callbacks:
  connect: {db: _, pAux: _, argc: _, argv: _, ppVTab: out pointer, pzErr: out pointer}
  find_function: {pVtab: _, nArg: _, zName: _, pxFunc: pointer to callback, ppArg: out pointer}
  open: {vfs: _, zName: _, file: _, flags: _, pOutFlags: out i32}
  access: {vfs: _, zName: _, flags: _, pResOut: out i32}
  full_path: {vfs: _, zName: _, nOut: i32, zOut: out nOut}
  fill: {vfs: _, nByte: i32, zOut: out nByte}
  measure: {vfs: _, value: out 8}
  input: {pIn: _, pData: out *pnData, pnData: out i32}

functions:
  "sqlite3_open, sqlite3_open_v2": {filename: written path kept, ppDb: out pointer}
  sqlite3_open16: {filename: _, ppDb: out pointer}
  sqlite3_exec: {db: _, sql: _, row: callback, context: _, errmsg: out pointer}
  sqlite3_get_table:
    {db: _, zSql: _, pazResult: out pointer, pnRow: out i32, pnColumn: out i32,
     pzErrmsg: out pointer}
  "sqlite3_prepare, sqlite3_prepare_v2, sqlite3_prepare16, sqlite3_prepare16_v2":
    {db: _, zSql: _, nByte: _, ppStmt: out pointer, pzTail: out pointer}
  "sqlite3_prepare_v3, sqlite3_prepare16_v3":
    {db: _, zSql: _, nByte: _, prepFlags: _, ppStmt: out pointer, pzTail: out pointer}
  sqlite3_blob_open:
    {db: _, zDb: _, zTable: _, zColumn: _, iRow: _, flags: _, ppBlob: out pointer}
  sqlite3_blob_read: {blob: _, buffer: out size, size: i32}
  sqlite3_serialize: {db: _, zSchema: _, piSize: out i64}
  # 4 is SQLITE_DESERIALIZE_READONLY.
  sqlite3_deserialize:
    {db: _, zSchema: _, pData: out szBuf kept when !(mFlags & 4), szDb: _, szBuf: i64, mFlags: u32}
  sqlite3_table_column_metadata:
    {db: _, zDbName: _, zTableName: _, zColumnName: _, pzDataType: out pointer,
     pzCollSeq: out pointer, pNotNull: out i32, pPrimaryKey: out i32, pAutoinc: out i32}
  sqlite3_keyword_name: {index: _, name: out pointer, length: out i32}
  sqlite3_randomness: {size: i32, buffer: out size}
  sqlite3_status: {op: _, pCurrent: out i32, pHighwater: out i32}
  sqlite3_status64: {op: _, pCurrent: out i64, pHighwater: out i64}
  sqlite3_db_status: {db: _, op: _, pCur: out i32, pHiwtr: out i32}
  sqlite3_wal_checkpoint_v2: {db: _, zDb: _, eMode: _, pnLog: out i32, pnCkpt: out i32}
  sqlite3_load_extension: {db: _, zFile: path, zProc: _, pzErrMsg: out pointer}

  # The numbers are SQLITE_CONFIG_PAGECACHE, _LOG and _PCACHE_HDRSZ, and SQLITE_DBCONFIG_LOOKASIDE.
  # Given null for memory, the library allocates it.
  sqlite3_config:
    {op: i32, first: [hook when op == 7, callback when op == 16, out i32 when op == 24]}
  sqlite3_db_config: {db: _, op: i32, first: hook when op == 1001, second: out i32 when op > 1001}
  sqlite3_file_control: {db: _, zDbName: _, op: _, pArg: out 8}

  sqlite3_snprintf: {size: i32, buffer: out size}
  sqlite3_vsnprintf: {size: i32, buffer: out size, zFormat: _, ap: out va_list}
  sqlite3_vmprintf: {zFormat: _, ap: out va_list}
  sqlite3_str_vappendf: {str: _, zFormat: _, ap: out va_list}

  "sqlite3_bind_blob, sqlite3_bind_blob64, sqlite3_bind_pointer": &bind
    {stmt: _, index: _, value: _, size: _, destructor: callback}
  "sqlite3_bind_text, sqlite3_bind_text16, sqlite3_bind_text64": *bind
  "sqlite3_result_blob, sqlite3_result_blob64, sqlite3_result_pointer, sqlite3_result_text": &result
    {context: _, value: _, size: _, destructor: callback}
  "sqlite3_result_text16, sqlite3_result_text16be, sqlite3_result_text16le": *result
  sqlite3_result_text64: *result
  "sqlite3_set_auxdata, sqlite3_set_clientdata": {owner: _, key: _, data: _, destructor: callback}

  "sqlite3_create_function, sqlite3_create_function16":
    {db: _, zName: _, nArg: _, eTextRep: _, pApp: _, xFunc: callback, xStep: callback,
     xFinal: callback}
  sqlite3_create_function_v2:
    {db: _, zName: _, nArg: _, eTextRep: _, pApp: _, xFunc: callback, xStep: callback,
     xFinal: callback, xDestroy: callback}
  sqlite3_create_window_function:
    {db: _, zName: _, nArg: _, eTextRep: _, pApp: _, xStep: callback, xFinal: callback,
     xValue: callback, xInverse: callback, xDestroy: callback}
  "sqlite3_create_collation, sqlite3_create_collation16":
    {db: _, zName: _, eTextRep: _, pArg: _, xCompare: callback}
  sqlite3_create_collation_v2:
    {db: _, zName: _, eTextRep: _, pArg: _, xCompare: callback, xDestroy: callback}
  "sqlite3_busy_handler, sqlite3_commit_hook, sqlite3_preupdate_hook, sqlite3_profile": &second
    {db: _, handler: callback}
  "sqlite3_rollback_hook, sqlite3_set_authorizer, sqlite3_trace, sqlite3_unlock_notify": *second
  "sqlite3_update_hook, sqlite3_wal_hook, sqlite3session_table_filter": *second
  "sqlite3_collation_needed, sqlite3_collation_needed16, sqlite3_progress_handler": &third
    {db: _, argument: _, handler: callback}
  "sqlite3_rtree_geometry_callback, sqlite3_trace_v2": *third
  sqlite3_rtree_query_callback:
    {db: _, zQueryFunc: _, xQueryFunc: callback, pContext: _, xDestructor: callback}
  sqlite3_autovacuum_pages: {db: _, handler: callback, data: _, destructor: callback}
  "sqlite3_auto_extension, sqlite3_cancel_auto_extension": {xEntryPoint: callback}

  sqlite3_create_module: {db: _, zName: _, module: in sqlite3_module}
  sqlite3_create_module_v2:
    {db: _, zName: _, module: in sqlite3_module, pClientData: _, xDestroy: callback}
  "sqlite3_vtab_in_first, sqlite3_vtab_in_next": {pVal: _, ppOut: out pointer}
  "sqlite3_vtab_rhs_value, sqlite3_preupdate_new, sqlite3_preupdate_old": &value
    {source: _, index: _, ppValue: out pointer}
  "sqlite3_vfs_register, sqlite3_vfs_unregister": {vfs: out sqlite3_vfs kept}

  sqlite3session_create: {db: _, zDb: _, ppSession: out pointer}
  sqlite3session_config: {op: _, pArg: out i32}
  sqlite3session_object_config: {pSession: _, op: _, pArg: out i32}
  sqlite3session_diff: {pSession: _, zFromDb: _, zTbl: _, pzErrMsg: out pointer}
  "sqlite3session_changeset, sqlite3session_patchset, sqlite3changegroup_output":
    {source: _, pnData: out i32, ppData: out pointer}
  "sqlite3session_changeset_strm, sqlite3session_patchset_strm, sqlite3changegroup_output_strm":
    {source: _, xOutput: callback}
  "sqlite3changeset_start, sqlite3changeset_start_v2, sqlite3changegroup_new, sqlite3rebaser_create":
    {made: out pointer}
  "sqlite3changeset_start_strm, sqlite3changeset_start_v2_strm":
    {made: out pointer, xInput: callback input}
  sqlite3changeset_op:
    {pIter: _, pzTab: out pointer, pnCol: out i32, pOp: out i32, pbIndirect: out i32}
  sqlite3changeset_pk: {pIter: _, pabPK: out pointer, pnCol: out i32}
  "sqlite3changeset_conflict, sqlite3changeset_new, sqlite3changeset_old": *value
  sqlite3changeset_fk_conflicts: {pIter: _, pnOut: out i32}
  sqlite3changeset_invert: {nIn: _, pIn: _, pnOut: out i32, ppOut: out pointer}
  sqlite3changeset_concat: {nA: _, pA: _, nB: _, pB: _, pnOut: out i32, ppOut: out pointer}
  sqlite3rebaser_rebase: {pRebaser: _, nIn: _, pIn: _, pnOut: out i32, ppOut: out pointer}
  sqlite3changeset_apply:
    {db: _, nChangeset: _, pChangeset: _, xFilter: callback, xConflict: callback}
  sqlite3changeset_apply_v2:
    {db: _, nChangeset: _, pChangeset: _, xFilter: callback, xConflict: callback, pCtx: _,
     ppRebase: out pointer, pnRebase: out i32}
  sqlite3changeset_apply_strm:
    {db: _, xInput: callback input, pIn: _, xFilter: callback, xConflict: callback}

# The methods of a virtual table or a VFS extend the library and work on its structs, so they are
# not callbacks here: they run inside the domain.
protect:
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
