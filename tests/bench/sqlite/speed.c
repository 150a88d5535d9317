/* SPDX-License-Identifier: Apache-2.0 */
/*
 * sqlite-speed ROWS: a workload after the main set of SQLite's speedtest1, in memory. For each
 * step it prints the counter's advance, the calls into the library, and a sum of the results.
 *
 * sqlite-speed crossing KIB: the cost of one call, with that much allocated inside the library.
 */
#include "tests/bench/instructions.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In each statement ?1 counts up, ?2 is random, and ?3 is that number in words. */
static const struct step {
    const char *name;
    int per_thousand_rows; /* 0 runs the SQL once. */
    const char *sql;
} steps[] = {
    {"insert, no index", 1000, "insert into z1 values(?2, ?1, ?3)"},
    {"insert in order", 1000, "insert into z2 values(?1, ?2, ?3)"},
    {"insert out of order", 1000, "insert or ignore into z3 values(?2, ?1, ?3)"},
    {"scan a range", 2,
     "select count(*), avg(b), sum(length(c)) from z1 where a between ?2 and 2*?2"},
    {"scan with like", 2,
     "select count(*), avg(b), group_concat(c) from z1 where c like ?3 || '%'"},
    {"sort", 2, "select a, b, c from z1 where c like '%' || substr(?3, 1, 9) || '%' order by a"},
    {"sort with a limit", 2, "select a, b, c from z1 where a > ?2 order by c limit 10"},
    {"create indexes", 0,
     "create unique index z1b on z1(b); create index z1c on z1(c); create index z2b on z2(b);"
     "create index z2c on z2(c desc); create index z3bc on z3(b, c)"},
    {"indexed range", 200,
     "select count(*), avg(b), sum(length(c)), group_concat(a) from z1 where b between ?2 and "
     "?2+10"},
    {"key range", 200,
     "select count(*), avg(b), sum(length(c)), group_concat(a) from z2 where a between ?2 and "
     "?2+10"},
    {"text range", 200,
     "select count(*), avg(b), sum(length(c)), group_concat(a) from z1 where c between ?3 and "
     "?3||'~'"},
    {"copy with three indexes", 0,
     "create table z4(a integer unique not null, b integer unique not null, c text);"
     "create index z4c on z4(c); insert or ignore into z4 select * from z1"},
    {"delete and refill", 0, "delete from z2; insert or ignore into z2 select * from z1"},
    {"vacuum", 0, "vacuum"},
    {"add a column", 0, "alter table z2 add column d int default 123; select sum(d) from z2"},
    {"update a range", 200, "update z2 set d = b * 2 where b between ?2 and ?2 + 10"},
    {"update rows", 1000, "update z2 set d = b * 3 where a = ?2"},
    {"update the table", 0, "update z2 set d = b * 4"},
    {"delete a range", 200, "delete from z2 where b between ?2 and ?2 + 3"},
    {"delete rows", 1000, "delete from z3 where a = ?2"},
    {"replace", 0, "replace into z2(a, b, c) select * from z1; replace into z3 select * from z1"},
    {"four-way join", 200,
     "select z1.c from z1, z2, z3, z4 where z4.a between ?2 and ?2 + 3 and z3.a = z4.b"
     " and z2.a = z3.b and z1.c = z2.c"},
    {"subquery", 1,
     "select sum(a), max(c), avg((select a from z2 where z2.b = z1.b - 5 and z2.a < ?2)) from z1"},
    {"replace by key", 1000, "replace into z5 values(?2, ?3)"},
    {"select by key", 1000, "select b from z5 where a = ?2"},
    {"distinct", 0, "select distinct b from z5"},
    {"integrity check", 0, "pragma integrity_check"},
    {"analyze", 0, "analyze"},
};

static sqlite3 *db;
static unsigned long calls, sum;

#define COUNTED(call) (calls++, (call))

static void must(int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE) {
        printf("%s\n", sqlite3_errmsg(db));
        exit(1);
    }
}

static int in_words(unsigned number, char *text)
{
    static const char *const words[] = {"zero ", "one ", "two ",   "three ", "four ",
                                        "five ", "six ", "seven ", "eight ", "nine "};
    char *end = text;
    for (int digits = 0; number || digits < 6; number /= 10, digits++)
        end = stpcpy(end, words[number % 10]);
    return (int)(end - text);
}

static void run_statement(sqlite3_stmt *statement)
{
    int result;
    while ((result = COUNTED(sqlite3_step(statement))) == SQLITE_ROW) {
        for (int i = COUNTED(sqlite3_column_count(statement)) - 1; i >= 0; i--) {
            const unsigned char *text = COUNTED(sqlite3_column_text(statement, i));
            sum = sum * 31 + (text ? text[0] : 0);
        }
    }
    must(result);
    must(COUNTED(sqlite3_reset(statement)));
}

static void run_step(const struct step *step, unsigned rows)
{
    static unsigned random = 1;
    unsigned times = step->per_thousand_rows * rows / 1000;
    int counts = strstr(step->sql, "?1") != NULL, picks = strstr(step->sql, "?2") != NULL;
    int spells = strstr(step->sql, "?3") != NULL;
    for (const char *rest = step->sql; *rest;) {
        sqlite3_stmt *statement;
        char text[128];
        must(COUNTED(sqlite3_prepare_v2(db, rest, -1, &statement, &rest)));
        for (unsigned i = 0; i < times || i == 0; i++) {
            random = random * 1103515245 + 12345;
            unsigned number = (random >> 8) % rows;
            if (counts)
                must(COUNTED(sqlite3_bind_int64(statement, 1, i)));
            if (picks)
                must(COUNTED(sqlite3_bind_int64(statement, 2, number)));
            if (spells)
                must(COUNTED(
                    sqlite3_bind_text(statement, 3, text, in_words(number, text), SQLITE_STATIC)));
            run_statement(statement);
        }
        must(COUNTED(sqlite3_finalize(statement)));
    }
}

static void cross(void)
{
    sum += (unsigned long)sqlite3_libversion_number();
}

static void measure_crossing(const char *kibibytes)
{
    char sql[128];
    sqlite3_snprintf(sizeof(sql), sql, "insert into z5 values(1, zeroblob(%s * 1024))", kibibytes);
    must(sqlite3_exec(db, sql, NULL, NULL, NULL));
    printf("%f\n", cost_per_call(cross, 50));
}

int main(int count, char **arguments)
{
    must(sqlite3_open(":memory:", &db));
    must(sqlite3_exec(db,
                      "create table z1(a integer, b integer, c text);"
                      "create table z2(a integer primary key, b integer, c text);"
                      "create table z3(a integer primary key, b integer, c text);"
                      "create table z5(a integer primary key, b text)",
                      NULL, NULL, NULL));
    if (count == 3)
        measure_crossing(arguments[2]);
    for (size_t i = 0; count == 2 && i < sizeof(steps) / sizeof(*steps); i++) {
        calls = 0;
        uint64_t start = read_counter();
        if (steps[i].per_thousand_rows)
            must(COUNTED(sqlite3_exec(db, "begin", NULL, NULL, NULL)));
        run_step(&steps[i], (unsigned)strtoul(arguments[1], NULL, 10));
        if (steps[i].per_thousand_rows)
            must(COUNTED(sqlite3_exec(db, "commit", NULL, NULL, NULL)));
        printf("%lu %lu %lx %s\n", read_counter() - start, calls, sum, steps[i].name);
    }
    return sqlite3_close(db);
}
