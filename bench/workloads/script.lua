-- Trees, sorting, strings, protected calls and coroutines. The argument scales the work.
local rounds = tonumber(arg[1] or "1")

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function sorted(count)
  local values, seed = {}, 42
  for i = 1, count do
    seed = (seed * 1103515245 + 12345) % 2147483648
    values[i] = seed
  end
  table.sort(values, function(a, b) return a < b end)
  return values[count // 2]
end

local function strings(count)
  local parts = {}
  for i = 1, count do parts[i] = ("%d:%s"):format(i, ("ab"):rep(i % 7)) end
  local text, replaced = table.concat(parts, " "):gsub("%d+:", string.reverse)
  return #text + replaced
end

local function errors(count)
  local caught = 0
  for i = 1, count do
    if not pcall(function() if i % 3 == 0 then error("three") end end) then caught = caught + 1 end
  end
  return caught
end

local function generated(count)
  local sum = 0
  for value in coroutine.wrap(function() for i = 1, count do coroutine.yield(i) end end) do
    sum = sum + value
  end
  return sum
end

for _ = 1, rounds do
  local nodes = 0
  for _ = 1, 8 do nodes = nodes + size(tree(14)) end
  print(nodes, sorted(60000), strings(60000), errors(90000), generated(200000))
end
