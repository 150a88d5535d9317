// SPDX-License-Identifier: Apache-2.0
// GCC's headers, in the order that they need. They poison names that the standard ones use.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <stringpool.h>
#include <attribs.h>
#include <memmodel.h>
#include <rtl.h>
#include <rtl-iter.h>
#include <emit-rtl.h>
#include <cgraph.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <context.h>
#include <debug.h>
#include <diagnostic-core.h>
#include <insn-constants.h>
#include <regs.h>
#include <function-abi.h>
#include <output.h>
#include <target.h>
#include <tree-pass.h>
#include <varasm.h>
#include <predict.h>
#include <sreal.h>
#include <cfgloop.h>
#include <df.h>
#include <insn-config.h>
#include <ira.h>
#include <ira-int.h>
#include <cfgrtl.h>
#include <explow.h>
#include <expmed.h>
#include <expr.h>
// clang-format on
