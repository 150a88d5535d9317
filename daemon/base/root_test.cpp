// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/root.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

namespace keywall {
namespace {

namespace fs = std::filesystem;

// The same name holds "host" outside the image, and "image" in it.
class ImageRoot : public testing::Test {
protected:
    void SetUp() override
    {
        std::string name = testing::TempDir() + "/root-XXXXXX";
        top = ::mkdtemp(name.data());
        image = top / "image";
        fs::create_directories(image / "etc/tls/folder.key");
        fs::create_directories(image / top.relative_path());
        std::ofstream(top / "secret") << "host";
        std::ofstream(image / "secret") << "image";
        std::ofstream(image / top.relative_path() / "secret") << "image";
        root = Root(Fd(::open(image.c_str(), O_PATH | O_CLOEXEC)));
    }

    void TearDown() override { fs::remove_all(top); }

    fs::path top;
    fs::path image;
    Root root;
};

TEST_F(ImageRoot, NoLinkLeadsOutside)
{
    for (const fs::path &target : {top / "secret", fs::path("../../secret")}) {
        fs::create_symlink(target, image / "etc/link");
        EXPECT_EQ(Root().read_file(image / "etc/link", 16).value(), "host");
        EXPECT_EQ(root.read_file("/etc/link", 16).value(), "image");
        fs::remove(image / "etc/link");
    }
    EXPECT_EQ(root.real_path("/../etc/./../../secret").value(), "/secret");
    EXPECT_EQ(root.real_path("/..").value(), "/");
}

TEST_F(ImageRoot, AMagicLinkIsOnlyText)
{
    const Root host(Fd(::open("/", O_PATH | O_CLOEXEC)));
    const Root proc(Fd(::open("/proc", O_PATH | O_CLOEXEC)));
    EXPECT_EQ(host.read_file("/proc/self/root" / top.relative_path() / "secret", 16).value(),
              "host");
    EXPECT_FALSE(proc.read_file("/self/root" / top.relative_path() / "secret", 16));
    EXPECT_EQ(host.open_file("/proc/version").error().code, ENOEXEC);
}

TEST_F(ImageRoot, RefusesLoopsAndAllButRegularFiles)
{
    fs::create_symlink("loop", image / "loop");
    ASSERT_EQ(::mkfifo((image / "pipe").c_str(), 0600), 0);
    EXPECT_FALSE(root.real_path("/loop"));
    EXPECT_EQ(root.open_file("/pipe").error().code, ENOEXEC);
    EXPECT_EQ(root.open_file("/etc").error().code, ENOEXEC);
    EXPECT_EQ(root.open_file("/none").error().code, ENOENT);
}

TEST_F(ImageRoot, WildcardsMatchFilesInTheImage)
{
    fs::create_directory_symlink("/etc/tls", image / "tls");
    fs::create_symlink("/secret", image / "etc/tls/a.key");
    fs::create_symlink("/secret", image / "etc/tls/.hidden.key");
    fs::create_symlink("/none", image / "etc/tls/b.key");
    EXPECT_EQ(root.matching_files("/tl?/*.key").value(), std::vector<std::string>{"/tls/a.key"});
    for (int number = 0; number <= 256; number++)
        std::ofstream(image / "etc" / std::to_string(number)).flush();
    EXPECT_FALSE(root.matching_files("/etc/*"));
}

} // namespace
} // namespace keywall
