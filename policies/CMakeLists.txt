# The commands look for the shipped profiles and policies relative to themselves, in the build tree too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/keywall)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/profiles ${PROJECT_BINARY_DIR}/share/keywall/profiles
     SYMBOLIC)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/keywall/policies SYMBOLIC)

file(GLOB ready CONFIGURE_DEPENDS *.yaml)
install(DIRECTORY profiles DESTINATION share/keywall)
install(FILES ${ready} DESTINATION share/keywall/policies)
install(FILES policy.schema.json DESTINATION share/keywall)
