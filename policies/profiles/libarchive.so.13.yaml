# SPDX-License-Identifier: Apache-2.0
# Unpacking to the disk, and packing from it, also need allow-syscalls in the policy.
version: 2
fits: [13.6, 13.7]

entries: ["archive_*"]
# A null name means one of these.
lends: [stdin, stdout]

callbacks:
  archive_read_callback: {archive: _, client_data: _, buffer: out pointer}

functions:
  "archive_read_open_filename, archive_read_open_file": {archive: _, filename: path}
  "archive_write_open_filename, archive_write_open_file": {archive: _, filename: written path}
  "archive_read_open_fd, archive_read_data_into_fd, archive_write_open_fd":
    {archive: _, fd: descriptor}
  "archive_read_open_FILE, archive_write_open_FILE": {archive: _, file: stream}
  archive_write_open_memory:
    {archive: _, buffer: out size kept by archive, size: u64, used: out u64 kept by archive}
  "archive_free, archive_write_free, archive_write_finish": {archive: ends}

  archive_read_open:
    {archive: _, client_data: _, opener: callback, reader: callback archive_read_callback,
     closer: callback}
  archive_read_open2:
    {archive: _, client_data: _, opener: callback, reader: callback archive_read_callback,
     skipper: callback, closer: callback}
  archive_write_open:
    {archive: _, client_data: _, opener: callback, writer: callback, closer: callback}
  archive_write_open2:
    {archive: _, client_data: _, opener: callback, writer: callback, closer: callback,
     freer: callback}
  archive_read_set_read_callback: {archive: _, reader: callback archive_read_callback}
  "archive_read_set_open_callback, archive_read_set_seek_callback, archive_read_set_skip_callback":
    &second {archive: _, handler: callback}
  "archive_read_set_close_callback, archive_read_set_switch_callback": *second
  "archive_read_extract_set_progress_callback, archive_read_disk_set_metadata_filter_callback":
    *second
  "archive_read_set_passphrase_callback, archive_write_set_passphrase_callback":
    {archive: _, client_data: _, handler: callback}
  archive_read_disk_set_matching: {archive: _, matching: _, excluded_func: callback}
  "archive_read_disk_set_gname_lookup, archive_read_disk_set_uname_lookup": &lookup
    {archive: _, private_data: _, lookup: callback, cleanup: callback}
  "archive_write_disk_set_group_lookup, archive_write_disk_set_user_lookup": *lookup

  archive_read_next_header: {archive: _, entry: out pointer}
  archive_read_data: {archive: _, buffer: out size unchecked upto result, size: u64, returns: i64}
  archive_read_data_block: {archive: _, buffer: out pointer, size: out u64, offset: out i64}
  archive_read_disk_entry_from_file: {archive: _, entry: _, fd: descriptor}

  archive_entry_fflags: {entry: _, set: out u64, clear: out u64}
  "archive_entry_mac_metadata, archive_entry_acl_to_text, archive_entry_acl_to_text_w":
    {entry: _, size: out u64}
  archive_entry_acl_next:
    {entry: _, want_type: _, type: out i32, permset: out i32, tag: out i32, qual: out i32,
     name: out pointer}
  archive_entry_xattr_next: {entry: _, name: out pointer, value: out pointer, size: out u64}
  archive_entry_sparse_next: {entry: _, offset: out i64, length: out i64}
  archive_entry_linkify: {resolver: _, entry: out pointer, spare: out pointer}
  archive_entry_partial_links: {resolver: _, links: out u32}

  "archive_match_path_unmatched_inclusions_next, archive_match_path_unmatched_inclusions_next_w":
    {archive: _, pattern: out pointer}
  "archive_match_exclude_pattern_from_file, archive_match_include_pattern_from_file":
    {archive: _, pathname: path}
  archive_match_include_file_time: {archive: _, flag: _, pathname: path}
