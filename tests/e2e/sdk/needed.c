/* SPDX-License-Identifier: Apache-2.0 */
static long answer;

__attribute__((constructor)) static void construct(void)
{
    answer = 42;
}

long needed_function(void)
{
    return answer;
}
