/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/blind/faults.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/frame.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/blind/passage.h"
#include "sdk/monitor/outside/confined/instance.h"

/* No buffer is taken to be larger. */
#define FARTHEST (1UL << 30)

static void blame_piece(struct kw_passage *passage, uintptr_t address, bool is_write)
{
    kw_each_piece (piece, passage) {
        struct kw_spot spot = {passage, {.domain = passage->crossing.domain}, piece->argument};
        if (piece->inside && !piece->twin &&
            address - piece->inside - piece->original.size < KW_PAGE)
            kw_refuse_at(&spot, piece->rule,
                         is_write ? "wrote past the end of a buffer"
                                  : "read past the end of a buffer");
    }
}

/* The argument that lies nearest below the address, from 1; or 0. */
static size_t argument_for(const struct kw_passage *passage, uintptr_t address)
{
    size_t best = 0;
    size_t distance = FARTHEST;
    kw_each_rule (rule, passage->crossing.domain, passage->detour->rules) {
        bool passes = rule->place < KW_CALL_REGISTERS &&
                      (rule->kind == KW_RULE_RAW || rule->kind == KW_RULE_NUMBER);
        if (passes && passage->arguments[rule->place] >= KW_PAGE &&
            address - passage->arguments[rule->place] < distance) {
            distance = address - passage->arguments[rule->place];
            best = rule->place + 1UL;
        }
    }
    return best;
}

void kw_blind_faulted(int signal, uintptr_t address, uintptr_t code, uintptr_t error,
                      uintptr_t gate)
{
    struct kw_crossing *crossing = kw_local.crossing;
    if (gate)
        kw_confined_calm(gate);
    const struct kw_domain *domain = gate ? crossing->domain : kw_runtime_at(address);
    if (!gate && (!crossing || crossing->domain != domain))
        kw_gate_fault(domain, "had its memory used from outside");
    if (signal == SIGSYS)
        kw_escape(crossing);
    const char *function = kw_function_of(crossing);
    bool is_access = signal == SIGSEGV && address && !(error & KW_FAULT_FETCH);
    bool is_write = error & KW_FAULT_WRITE;
    struct kw_violation violation = {.cause = KW_CAUSE_GATE,
                                     .domain = domain,
                                     .address = address,
                                     .code = code,
                                     .detail = kw_protected_library_name(domain)};
    if (!gate)
        kw_stop(&violation,
                "was handed 0x%lx by %s in confined domain \"%s\", where no such memory is,",
                address, function, domain->rule->name);
    if (kw_contains(kw_between((uintptr_t)__ehdr_start, (uintptr_t)kw_stubs_end), code))
        kw_stop(&violation, "misused a gate, in %s of confined domain \"%s\",", function,
                domain->rule->name);
    if (is_access && crossing->passage)
        blame_piece(crossing->passage, address, is_write);
    if (!is_access || address < KW_PAGE || kw_contains(domain->arena, address))
        kw_stop(&violation, "crashed by signal %lu, in %s of confined domain \"%s\" (%s),",
                (unsigned long)signal, function, domain->rule->name, violation.detail);

    char remedy[64] = "";
    size_t argument = crossing->passage ? argument_for(crossing->passage, address) : 0;
    if (argument)
        kw_format(remedy, sizeof(remedy), "; if it may, give argument %lu a rule", argument);
    violation.cause = is_write ? KW_CAUSE_CONFINED_WRITE : KW_CAUSE_CONFINED_READ;
    kw_stop(&violation, "%s 0x%lx, outside confined domain \"%s\" (%s), in %s%s,",
            is_write ? "wrote" : "read", address, domain->rule->name, violation.detail, function,
            remedy);
}
