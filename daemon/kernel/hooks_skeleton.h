// SPDX-License-Identifier: Apache-2.0
// The hooks as bpftool generates them, after the types that their variables have.
#pragma once

#include "bpf/trial.h"

#include <kw_hooks.skel.h>
