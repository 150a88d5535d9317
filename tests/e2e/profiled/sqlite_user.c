/* SPDX-License-Identifier: Apache-2.0 */
/* Parts of SQLite's interface that neither its shell nor Python uses. */
#include "tests/e2e/subject/scenario.h"

#include <sqlite3.h>
#include <string.h>

static sqlite3 *open_database(const char *name)
{
    sqlite3 *db;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
    REQUIRE(sqlite3_open_v2(name, &db, flags, NULL) == SQLITE_OK);
    return db;
}

static void show(sqlite3 *db, const char *sql)
{
    char **table;
    int rows, columns;
    REQUIRE(sqlite3_get_table(db, sql, &table, &rows, &columns, NULL) == SQLITE_OK);
    for (int i = columns; i < (rows + 1) * columns; i++)
        printf("%s ", table[i] ? table[i] : "null");
    sqlite3_free_table(table);
}

static void add(sqlite3_context *context, int count, sqlite3_value **values)
{
    *(int *)sqlite3_aggregate_context(context, sizeof(int)) += sqlite3_value_int(values[count - 1]);
}

static void subtract(sqlite3_context *context, int count, sqlite3_value **values)
{
    *(int *)sqlite3_aggregate_context(context, 0) -= sqlite3_value_int(values[count - 1]);
}

static void total(sqlite3_context *context)
{
    sqlite3_result_int(context, *(int *)sqlite3_aggregate_context(context, 0));
}

SCENARIO(window)
{
    sqlite3 *db = open_database(":memory:");
    sqlite3_create_window_function(db, "s", 1, SQLITE_UTF8, NULL, add, total, total, subtract,
                                   NULL);
    show(db, "select s(column1) over (rows 1 preceding) from (values (1), (2), (3), (4))");
}

SCENARIO(table)
{
    sqlite3 *db = open_database(":memory:");
    show(db, "select 1 where 0");
    show(db, "values (1, null), ('two', 3)");
}

static void show_names(const char *name)
{
    printf("%s %s %s %s=%s ", strrchr(sqlite3_filename_database(name), '/'),
           strrchr(sqlite3_filename_journal(name), '/'), strrchr(sqlite3_filename_wal(name), '/'),
           sqlite3_uri_key(name, 0), sqlite3_uri_parameter(name, "a"));
}

SCENARIO(names)
{
    show_names(sqlite3_db_filename(open_database("file:t?a=b"), "main"));
    const char *made = sqlite3_create_filename("/d", "/j", "/w", 1, (const char *[]){"a", "c"});
    show_names(made);
    sqlite3_free_filename(made);
}

/* Sets user_version in the serialized header, before and after the buffer moves. */
SCENARIO(serialize)
{
    sqlite3 *db = open_database(":memory:");
    sqlite3_int64 size;
    show(db, "create table t(a)");
    unsigned char *bytes = sqlite3_serialize(db, "main", &size, 0);
    bytes[62] = 1;
    bytes = sqlite3_realloc64(bytes, 4 * size);
    bytes[63] = 2;
    int flags = SQLITE_DESERIALIZE_FREEONCLOSE;
    REQUIRE(sqlite3_deserialize(db, "main", bytes, size, 4 * size, flags) == SQLITE_OK);
    show(db, "pragma user_version");
    REQUIRE(sqlite3_close(db) == SQLITE_OK);
}

SCENARIO(serialize_unsized)
{
    sqlite3 *db = open_database(":memory:");
    show(db, "create table t(a)");
    printf("%c\n", *sqlite3_serialize(db, "main", NULL, 0));
}

SCENARIO(error_text)
{
    char *error;
    sqlite3_exec(open_database(":memory:"), "select x", NULL, NULL, &error);
    if (*argument)
        *error = *argument;
    printf("%s", sqlite3_mprintf("%z!", error));
}
