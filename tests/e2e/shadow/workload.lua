-- SPDX-License-Identifier: Apache-2.0
-- A little of everything that the interpreter does. Each part prints a checksum.

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print("calls", fibonacci(25))

local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
local nodes = 0
for _ = 1, 12 do nodes = nodes + size(tree(11)) end
print("trees", nodes)

local seed, numbers = 1, {}
for i = 1, 10000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  numbers[i] = seed
end
table.sort(numbers, function(a, b) return a > b end)
print("sort", numbers[1], numbers[5000])

local words, counts, distinct = {}, {}, 0
for i = 1, 10000 do words[i] = string.format("w%x", numbers[i] % 997) end
local text = table.concat(words, " "):gsub("%d", function(digit) return digit + 1 end):upper()
for word in text:gmatch("%w+") do
  distinct = distinct + (counts[word] and 0 or 1)
  counts[word] = true
end
print("strings", #text, distinct)

local sum = 0
for i = 1, 100000 do sum = sum + math.sqrt(i) / (i % 7 + 1) end
print("arithmetic", string.format("%.3f", sum))

-- Errors and yields are longjmps.
local caught = 0
local next_number = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i) end end)
for _ = 1, 5000 do caught = caught + select(2, pcall(error, next_number())) end
print("jumps", caught)

local total = 0
for i = 1, 500 do total = total + load("local t = {1, 2, " .. i .. "} return #t + t[3]")() end
print("compiler", total)
