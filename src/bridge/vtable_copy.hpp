// Overrides virtual functions of one object that somebody else has made, by giving it a copy of
// its vtable. This follows the Itanium C++ ABI.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

// Where a virtual function lies in the vtable.
template <typename Method> size_t slot_of(Method method) {
    uintptr_t offset = 0;
    std::memcpy(&offset, static_cast<const void *>(&method), sizeof offset);
    return offset / sizeof(void *); // some processors add 1, to say that it is virtual
}

inline void *const *vtable_of(const void *object) {
    return *static_cast<void *const *const *>(object);
}

namespace vtable_copy {
constexpr size_t before = 6; // the type's identity, the offsets of its bases, and then the mark
constexpr uintptr_t mark = 0x65706f63736c6c;
} // namespace vtable_copy

// This holds for those of any copy of llscope.
__attribute__((no_sanitize("address"))) inline bool has_vtable_copy(const void *object) {
    return reinterpret_cast<uintptr_t>(*(vtable_of(object) - vtable_copy::before)) ==
           vtable_copy::mark;
}

template <typename Owner> class VtableCopy {
public:
    // The table's length is not known, so more is read than any class of LLVM's JITs has.
    __attribute__((no_sanitize("address"))) VtableCopy(Owner &owner, void *object)
        : owner(&owner), object(object), original(vtable_of(object)) {
        void *const volatile *first = original - before;
        for (size_t i = 0; i < words.size(); i++)
            words[i] = first[i];
        words[0] = reinterpret_cast<void *>(vtable_copy::mark);
        set_vtable(&words[before]);
    }

    // For an override to find its way back.
    static Owner &owner_of(const void *object) {
        const auto *table = reinterpret_cast<const char *>(vtable_of(object) - before);
        return *reinterpret_cast<const VtableCopy *>(table - offsetof(VtableCopy, words))->owner;
    }

    // A function has the method's signature, with the object as its first parameter.
    template <typename Function> void replace(size_t slot, Function *function) {
        words[before + slot] = reinterpret_cast<void *>(function);
    }

    template <typename Function> Function *replaced(size_t slot) const {
        return reinterpret_cast<Function *>(original[slot]);
    }

    // An object that is being destroyed has left the copy by itself.
    void restore() {
        if (vtable_of(object) == &words[before])
            set_vtable(original);
    }

private:
    static constexpr size_t before = vtable_copy::before;

    void set_vtable(void *const *table) {
        std::memcpy(object, static_cast<const void *>(&table), sizeof table);
    }

    std::array<void *, before + 48> words = {};
    Owner *owner;
    void *object;
    void *const *original;
};
