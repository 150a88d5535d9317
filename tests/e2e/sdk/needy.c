/* SPDX-License-Identifier: Apache-2.0 */
#include <keywall.h>

long needed_function(void);

KW_ENTRY("a", long, keep_check, void)
{
    return needed_function();
}
