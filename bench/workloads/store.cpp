// Two threads fill, read and scan a LevelDB each, in memory, while a third compacts both.
// Usage: store ROUNDS
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/write_batch.h>
#include <memenv.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <memory>
#include <string>

namespace {

constexpr unsigned long keys = 40000;
constexpr unsigned long keys_in_batch = 50;

std::string key_of(unsigned long number) {
    return "key" + std::to_string(number * 2654435761 % 1000003);
}

size_t use_store() {
    std::unique_ptr<leveldb::Env> memory(leveldb::NewMemEnv(leveldb::Env::Default()));
    leveldb::Options options;
    options.env = memory.get();
    options.create_if_missing = true;
    options.write_buffer_size = 1 << 20;
    leveldb::DB *opened = nullptr;
    if (!leveldb::DB::Open(options, "/store", &opened).ok())
        std::abort();
    std::unique_ptr<leveldb::DB> store(opened);
    for (unsigned long first = 0; first < keys; first += keys_in_batch) {
        leveldb::WriteBatch batch;
        for (unsigned long i = first; i < first + keys_in_batch; i++)
            batch.Put(key_of(i), std::string(50 + i % 100, 'v'));
        store->Write({}, &batch);
    }
    // What the readers then find on their way is the same in every run.
    store->CompactRange(nullptr, nullptr);
    size_t bytes = 0;
    std::string value;
    for (unsigned long i = 0; i < 3 * keys; i++)
        if (store->Get({}, key_of(i * 7 % (keys + keys / 4)), &value).ok())
            bytes += value.size();
    std::unique_ptr<leveldb::Iterator> row(store->NewIterator({}));
    for (row->SeekToFirst(); row->Valid(); row->Next())
        bytes += row->value().size();
    return bytes;
}

} // namespace

int main(int argc, char **argv) {
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
    for (long round = 0; round < rounds; round++) {
        auto other = std::async(std::launch::async, use_store);
        size_t bytes = use_store();
        std::printf("%zu %zu\n", bytes, other.get());
    }
}
