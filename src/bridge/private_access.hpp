// EXPOSE(Key, &Class::Member) makes `member(Key())` a pointer to a private member.
#pragma once

// An explicit instantiation may name a private member.
#define EXPOSE(Key, pointer)                                                                       \
    struct Key {                                                                                   \
        friend auto member(Key);                                                                   \
    };                                                                                             \
    template <auto Member> struct Key##Exposer {                                                   \
        friend auto member(Key) {                                                                  \
            return Member;                                                                         \
        }                                                                                          \
    };                                                                                             \
    template struct Key##Exposer<pointer>
