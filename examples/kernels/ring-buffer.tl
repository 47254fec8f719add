# A pipeline with several stages in flight never loads into the slot that it reads, and a mask finds the slot.
size stages
assume stages & stages - 1 == 0
def slot(k) = k & stages - 1
assert all(k: 0.. -> slot(k) == k % stages)
assert all(k: 0.., ahead: 1..stages -> slot(k + ahead) != slot(k))
