// A little of all that makes machine code hard to follow, for the fuzzer to start from.
void use(void *) noexcept;
int may_throw(int, ...);
int shared;
thread_local int own;

static int large(int n) {
    char bytes[9000];
    use(bytes);
    return n;
}

static int dynamic(int n) {
    alignas(64) char bytes[8];
    use(bytes);
    use(__builtin_alloca(n));
    return own;
}

int (*const table[])(int) = {large, dynamic};

int choose(int n) {
    switch (n) {
    case 0:
        return may_throw(1, 2, 3, 4, 5, 6, 7, 8, 9);
    case 1:
        return large(n);
    case 2:
        use(&shared);
        return 7;
    case 3:
        return choose(shared) / n;
    case 4:
        return table[shared & 1](n);
    case 5:
        __builtin_trap();
    default:
        return 0;
    }
}

extern "C" int _start() {
    try {
        return may_throw(choose(shared));
    } catch (int) {
        use(nullptr);
    }
    return 1;
}
